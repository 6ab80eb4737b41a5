store_fixture = static_library('store-fixture', 'fixture.c', dependencies: [core_dep, support_dep])
store_test_dep = declare_dependency(link_with: store_fixture, dependencies: [core_dep, support_dep])

foreach name : ['address', 'archives', 'disk', 'eviction', 'leases']
  test(
    'store-' + name,
    executable('test-store-' + name, name + '.c', dependencies: store_test_dep),
    env: test_environment,
    suite: name == 'leases' ? 'threads' : [],
    timeout: 120,
  )
endforeach

server = find_program('valkey-server', 'redis-server', required: false)
server_path = server.found() ? server.full_path() : ''
test(
  'store-remote',
  executable(
    'test-store-remote',
    'remote.c',
    'server.c',
    dependencies: [store_test_dep, dependency('hiredis')],
  ),
  args: server_path,
  env: test_environment,
  depends: gpurtc_worker,
  suite: 'threads',
  timeout: 120,
)

# These compile with the real NVRTC, through the public API.
foreach name, suite : {'threads': 'threads', 'soak': 'slow'}
  test(
    'store-' + name,
    executable('test-store-' + name, name + '.c', 'client.c', dependencies: [gpurtc_dep, support_dep]),
    env: test_environment,
    depends: gpurtc_worker,
    suite: suite,
    timeout: 300,
  )
endforeach

farm_soak = executable(
  'test-store-farm-soak',
  'farm_soak.c',
  'farm_soak_node.c',
  'inject.c',
  'server.c',
  dependencies: [store_test_dep, standin_driver, dependency('hiredis')],
  # It is also run by hand, where LD_LIBRARY_PATH may have the real driver.
  link_args: '-Wl,--disable-new-dtags',
)
test(
  'store-farm-soak',
  farm_soak,
  args: server_path,
  env: test_environment,
  depends: gpurtc_worker,
  suite: ['slow', 'unsanitized'],
  timeout: 300,
)

store_job = executable('store-job', 'job.c', dependencies: [gpurtc_dep, standin_driver])
store_scripts = {
  'faults': shared_module('store-inject', 'inject.c'),
  'containers': executable('store-put-one', 'put_one.c', dependencies: core_dep),
  'farm': server_path,
}
foreach name, argument : store_scripts
  test(
    'store-' + name,
    find_program(name + '.sh'),
    args: [store_job, argument],
    env: test_environment,
    depends: [gpurtc_worker, gpurtc_embed, gpurtc_cache],
    suite: ['slow', 'unsanitized'],
    timeout: 300,
  )
endforeach

test(
  'store-nfs',
  find_program('nfs.sh'),
  args: get_option('uml'),
  env: test_environment,
  depends: [gpurtc_worker, gpurtc_cache],
  suite: ['slow', 'unsanitized'],
  timeout: 300,
)
