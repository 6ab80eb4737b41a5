test(
  'base',
  executable('test-base', 'base.c', dependencies: [core_dep, support_dep]),
  env: test_environment,
)
