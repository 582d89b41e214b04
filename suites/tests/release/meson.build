programs = ['files', 'manifests', 'interface']
shared = files('stored.c')
needs = [assay_dep]
