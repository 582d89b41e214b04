built = cc.has_header('CL/cl.h', required: get_option('opencl'))
if built
  sources += files('device.c', 'image.c', 'list.c', 'pipeline.c', 'queue.c')
endif
