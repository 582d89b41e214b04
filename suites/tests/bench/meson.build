programs = ['command', 'parts']
