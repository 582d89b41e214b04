sources += files('baseline.c', 'discover.c', 'investigate.c', 'journal.c', 'judge.c', 'lane.c', 'pattern.c', 'plan.c',
  'pool.c', 'repro.c', 'run.c', 'shrink.c', 'stage.c', 'subject.c', 'suite.c', 'trial.c', 'verdict.c', 'worker.c')

foreach name : ['smoke', 'full', 'driver']
  text = fs.read(meson.project_source_root() / 'suites' / name + '.ini')
  config.set_quoted('ASSAY_SUITE_' + name.to_upper(), text.replace('\n', '\\n'))
endforeach
