programs = ['command', 'parts', 'timed']
needs = [assay_dep]
