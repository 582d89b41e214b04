# The prefix of extras comes last, so that its other headers hide none of the system's.
wgpu = declare_dependency(compile_args: '-idirafter' + (extras / 'include'))
built = not get_option('webgpu').disabled() and cc.has_header_symbol('wgpu.h', 'wgpuQueueGetTimestampPeriod',
  dependencies: wgpu, required: get_option('webgpu'))
if built
  sources += files('device.c', 'list.c', 'pipeline.c')
  dependencies += wgpu
endif
