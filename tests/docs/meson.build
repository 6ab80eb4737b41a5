# The README and the manual: their links, names and examples.
test('docs-text', find_program('text.py'), suite: 'unsanitized')
test(
  'docs-examples',
  find_program('examples.py'),
  args: meson.project_build_root(),
  env: test_environment,
  depends: [
    libgpurtc, gpurtc_embed, gpurtc_worker, gpurtc_cache, gpurtc_cc, gpurtc_track, standin_cudart,
    farm_soak,
  ] + (is_static_only ? [] : [hip_standin]),
  suite: ['slow', 'unsanitized'],
  timeout: 900,
)
