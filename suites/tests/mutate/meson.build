programs = ['catalogue', 'command', 'mechanical', 'rival']
