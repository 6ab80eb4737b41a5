bundle_harness = declare_dependency(
  link_with: static_library('harness', 'harness.c', dependencies: [core_dep, support_dep]),
  dependencies: [core_dep, support_dep],
)
test('bundle', executable('test-bundle', 'test_bundle.c', dependencies: bundle_harness))
test(
  'sources',
  executable('test-sources', 'test_sources.c', dependencies: bundle_harness),
  env: test_environment,
  depends: gpurtc_worker,
  timeout: 300,
)
