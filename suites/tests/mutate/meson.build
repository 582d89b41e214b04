programs = ['catalogue', 'command', 'mechanical', 'tolerance_rule']
