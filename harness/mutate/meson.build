sources += files('catalogue.c', 'live.c', 'mechanical.c', 'mutant.c', 'reasons.c', 'tolerance_rule.c', 'run.c', 'score.c',
  'target.c', 'actions.c', 'mutate.c', 'score_json.c')
