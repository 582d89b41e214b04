sources += files('document.c')
