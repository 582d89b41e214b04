sources += files('document.c', 'junit.c', 'verdicts.c')
sources += files('accuracy.c', 'change.c', 'collection.c', 'comparison.c', 'comparison_text.c', 'escape.c',
  'failures.c', 'page.c', 'pairing.c', 'plot.c', 'results.c', 'sections.c', 'text_table.c', 'speed.c', 'timings.c')
