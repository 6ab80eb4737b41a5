subdir('standin')

conformance = executable(
  'conformance',
  'conformance/cycles.c',
  'conformance/devices.c',
  'conformance/guest.c',
  'conformance/kernels.c',
  'conformance/main.c',
  'conformance/memory.c',
  'conformance/native.c',
  'conformance/streams.c',
  include_directories: [private_include, include_directories('standin')],
  dependencies: [gpurtc_dep, support_dep, dl],
  build_by_default: false,
)
subdir('forward')
choice = executable('choice', 'choice.c', 'scenario.c', include_directories: private_include, dependencies: [gpurtc_dep, support_dep, standin_driver])
