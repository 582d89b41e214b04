sources += files('discover.c', 'judge.c', 'pattern.c', 'pool.c', 'repro.c', 'subject.c', 'trial.c', 'verdict.c')
