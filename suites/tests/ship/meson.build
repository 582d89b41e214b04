programs = ['library', 'library_ops', 'library_runs', 'install', 'docs', 'extras', 'skips']
needs = [assay_dep]
