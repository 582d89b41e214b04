subdir('tests')
