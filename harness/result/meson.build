sources += files('document.c', 'reporter.c', 'result.c', 'result_json.c')
