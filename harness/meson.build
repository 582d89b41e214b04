foreach part : ['base', 'op', 'device', 'kernel', 'check', 'bench', 'model/load', 'model/text', 'model', 'mutate',
                'report', 'cli']
  if fs.exists(part / 'meson.build')
    subdir(part)
  endif
endforeach
