programs = ['expr', 'file', 'layers']
