sources += files('document.c')
sources += files('change.c', 'escape.c', 'sheet.c', 'timings.c')
