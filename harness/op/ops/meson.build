# The table of ops. A family is FAMILY.c here, which defines op_NAME for each of its ops, and reference/FAMILY.c.
# The ops that NAME.ini composes of those are embedded, and need no line.
families = {
  'matmul': ['gemv_q4_0', 'gemv', 'gemm', 'gemv_i8', 'gemm_i8'],
  'softmax': ['softmax'],
  'rope': ['rope'],
  'moe_combine': ['moe_combine'],
  'attention': ['attention'],
  'embed': ['embed'],
  'norm': ['rms_norm', 'cosine'],
  'elementwise': ['silu_mul', 'add', 'multiply', 'negate', 'fill', 'scale'],
  'convert': ['cache_store', 'convert', 'set_rows'],
  'search': ['argmax', 'sort', 'nan_scan'],
  'moe_route': ['moe_route'],
  'moe_gemv': ['moe_gemv', 'moe_gemv_q8'],
  'gelu': ['gelu'],
  'probe': ['probe'],
  'quantize': ['quantize_q8', 'gemv_q4_0_q8', 'gemv_q8'],
  'layer_norm': ['layer_norm'],
  'top_k': ['top_k'],
  'activation': ['clamped_swiglu', 'sigmoid_mul', 'soft_cap'],
  'moe_bias': ['moe_bias'],
  'causal_conv': ['causal_conv'],
  'gated_delta': ['gated_delta'],
  'delta_gates': ['delta_gates'],
  'l2_norm': ['l2_norm'],
}

sources += files('attention_cache.c', 'attention_reference.c', 'attention_sweep.c', 'edges.c', 'matmul_sweep.c')

op_list = ''
foreach family, ops : families
  sources += files(family + '.c', '../../../reference' / family + '.c')
  foreach op : ops
    op_list += ' X(@0@)'.format(op)
  endforeach
endforeach
config.set('ASSAY_OPS(X)', op_list)
