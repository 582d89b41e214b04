programs = ['library', 'install', 'docs']
needs = [assay_dep]
