sources += files('devices.c', 'plan.c', 'pool.c', 'pool_worker.c', 'run.c', 'task.c', 'worker.c')
