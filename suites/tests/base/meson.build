programs = ['expr', 'file']
