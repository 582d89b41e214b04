sources += files('baseline.c', 'discover.c', 'investigate.c', 'journal.c', 'lane.c', 'plan.c',
  'pool.c', 'repro.c', 'run.c', 'shrink.c', 'suite.c', 'worker.c')

foreach name : ['smoke', 'full', 'driver']
  text = fs.read(meson.project_source_root() / 'suites' / name + '.ini')
  config.set_quoted('ASSAY_SUITE_' + name.to_upper(), text.replace('\n', '\\n'))
endforeach
