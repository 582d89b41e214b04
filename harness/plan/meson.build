sources += files('devices.c', 'discover.c', 'plan.c', 'pool.c', 'pool_worker.c', 'run.c', 'task.c', 'worker.c')
