programs = ['library', 'install', 'docs', 'extras', 'skips']
needs = [assay_dep]
