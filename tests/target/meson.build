foreach name : ['parse', 'match']
  test(
    'target-' + name,
    executable('test-' + name, name + '.c', dependencies: [core_dep, support_dep]),
    env: test_environment,
  )
endforeach
