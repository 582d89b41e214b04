sources += files('guarded_operands.c', 'guarded_scratch.c', 'judge.c', 'kernel_subject.c', 'oracle_subject.c', 'pattern.c',
  'prepared_runs.c', 'ring.c', 'subject.c', 'subject_shape.c', 'tiled_trial.c', 'trial.c', 'verdict.c', 'workload.c')
