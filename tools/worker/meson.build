worker_sources = files('compile.c', 'main.c')
worker_dependencies = [core_dep]

worker_sources += files('remote.c', 'remote_server.c')
worker_dependencies += dependency('hiredis')

gpurtc_worker = executable(
  'gpurtc-worker',
  worker_sources,
  dependencies: worker_dependencies,
  install: true,
  install_dir: get_option('libexecdir'),
)
