bundle_harness = declare_dependency(
  link_with: static_library('harness', 'harness.c', dependencies: [core_dep, support_dep]),
  dependencies: [core_dep, support_dep],
)
test('bundle', executable('test-bundle', 'test_bundle.c', dependencies: bundle_harness))
test_sources = executable('test-sources', 'test_sources.c', dependencies: bundle_harness)
test('sources', test_sources, env: test_environment, depends: gpurtc_worker, timeout: 300)

# The built-in headers must also suit what the other generation of each compiler has built in.
if get_option('nvrtc12') != '' and get_option('rocm6') != ''
  test(
    'sources with NVRTC 12 and ROCm 6',
    test_sources,
    env: test_environment + {
      'GPURTC_NVRTC_LIBRARY': get_option('nvrtc12') / 'lib/libnvrtc.so.12',
      'GPURTC_HIPRTC_LIBRARY': get_option('rocm6') / 'lib/libhiprtc.so.6',
    },
    depends: gpurtc_worker,
    suite: 'slow',
    timeout: 300,
  )
endif
