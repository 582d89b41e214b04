sources += files('case.c', 'contract.c', 'data.c', 'edge.c', 'layout.c', 'npy.c', 'op.c', 'oracle.c', 'pick.c', 'shape.c',
                 'shape_text.c', 'sweep.c', 'tiling.c', 'table.c')
subdir('compose')
subdir('ops')
