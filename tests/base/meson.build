test(
  'base',
  executable('test_base', 'test_base.c', dependencies: [core_dep, support_dep]),
  env: test_environment,
)
