sources += files('guarded_operands.c', 'judge.c', 'pattern.c', 'subject.c', 'trial.c', 'verdict.c')
