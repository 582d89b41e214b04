sources += files('accuracy.c', 'change.c', 'collection.c', 'comparison.c', 'comparison_text.c', 'escape.c',
  'failures.c', 'grouping.c', 'html.c', 'junit.c', 'op_listing.c', 'page.c', 'plot.c', 'speed.c', 'text_table.c',
  'timings.c', 'verdicts.c')
