programs = ['usage']
