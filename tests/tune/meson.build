test(
  'tune',
  executable('test-tune', 'tune.c', dependencies: [gpurtc_dep, support_dep]),
  env: test_environment,
  suite: 'gpu',
  timeout: 240,
)
