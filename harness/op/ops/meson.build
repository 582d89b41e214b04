# The table of ops. A family is FAMILY.c here, which defines op_NAME for each of its ops, and reference/FAMILY.c.
families = {
  'matmul': ['gemv_q4_0', 'gemv', 'gemm'],
  'softmax': ['softmax'],
  'rope': ['rope'],
  'moe_combine': ['moe_combine'],
  'attention': ['attention'],
}

op_list = ''
foreach family, ops : families
  sources += files(family + '.c', '../../../reference' / family + '.c')
  foreach op : ops
    op_list += ' X(@0@)'.format(op)
  endforeach
endforeach
config.set('ASSAY_OPS(X)', op_list)
