foreach part : ['base', 'op', 'device', 'kernel', 'report', 'judge', 'check', 'model/load', 'model/text', 'model', 'bench',
                'mutate', 'cli']
  subdir(part)
endforeach
