libassay = shared_library('assay', 'callback.c', 'session.c', dependencies: core_dep, gnu_symbol_visibility: 'hidden',
  version: meson.project_version(), soversion: 0, install: true)
install_headers('assay.h')
import('pkgconfig').generate(name: 'assay', description: 'Judges the kernels of language models against an oracle',
  libraries: ['-L${libdir}', '-lassay'], filebase: 'assay')

assay_dep = declare_dependency(link_with: libassay, include_directories: '.')
meson.override_dependency('assay', assay_dep)
meson.override_find_program('assay', assay)
