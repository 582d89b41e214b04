foreach part : ['base', 'op', 'device', 'kernel', 'sanitize', 'result', 'report', 'judge', 'plan', 'check', 'model/load',
                'model/text', 'model/block', 'model/fuse', 'model/family', 'model', 'bench', 'mutate', 'cli']
  subdir(part)
endforeach
