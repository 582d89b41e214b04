sources += files('document.c', 'junit.c', 'verdicts.c')
sources += files('change.c', 'escape.c', 'sheet.c', 'timings.c')
