cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# What tests need to find: each program, and the optional inputs (empty when not given).
test_environment = {
  'GPURTC_WORKER': meson.project_build_root() / 'tools/worker/gpurtc-worker',
  'TEST_EMBED': meson.project_build_root() / 'tools/embed/gpurtc-embed',
  'TEST_CACHE': meson.project_build_root() / 'tools/cache/gpurtc-cache',
  'TEST_LAUNCHER': meson.project_build_root() / 'tools/cc/gpurtc-cc',
  'TEST_TRACK': meson.project_build_root() / 'tools/track/gpurtc-track',
  'TEST_BUILD_DIR': meson.project_build_root(),
  'TEST_SOURCE_DIR': meson.project_source_root(),
  'TEST_ACTS': get_option('acts'),
  'TEST_EVENTS': get_option('events'),
  'TEST_NVFATBIN': get_option('nvfatbin'),
  'TEST_NVRTC12': get_option('nvrtc12'),
  'TEST_ROCM6': get_option('rocm6'),
}

support = static_library(
  'support',
  'support/support.c',
  include_directories: public_include,
  dependencies: cmocka,
)
support_dep = declare_dependency(
  link_with: support,
  include_directories: [include_directories('.'), public_include],
  dependencies: [cmocka, threads, m],
)

if meson.is_cross_build()
  subdir('cross')
  subdir_done()
endif

foreach area : [
  'base', 'target', 'bundle', 'request', 'compiler', 'runtime', 'store', 'embed', 'program',
  'headers', 'forms', 'tune', 'cache', 'tracking', 'track', 'project', 'deployment', 'formats',
  'cc', 'learn', 'fuzz', 'guest', 'emulator', 'cpp', 'docs',
]
  subdir(area)
endforeach
