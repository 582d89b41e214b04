built = true
foreach header : ['EGL/egl.h', 'GLES3/gl31.h']
  built = built and cc.has_header(header, required: get_option('gles'))
endforeach
if built
  sources += files('device.c', 'list.c', 'pipeline.c')
endif
