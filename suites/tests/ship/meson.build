programs = ['library', 'library_runs', 'install', 'docs', 'extras', 'skips']
needs = [assay_dep]
