sources += files('bind.c', 'derive.c', 'files.c', 'fill.c', 'formula.c', 'inherit_recipes.c', 'inherit_shapes.c', 'load.c',
                 'read.c', 'read_recipes.c', 'read_steps.c', 'run.c', 'sort_steps.c', 'step_shape.c', 'sweep_step.c',
                 'traits.c')
