# The Python package: one folder with the modules, and a whole installed tree beside them, so that
# the library, its worker and the programs find each other as they do anywhere else.
python = import('python').find_installation()
assert(get_option('libdir') == 'lib', 'the Python package needs -Dlibdir=lib')
assemble = [python, files('assemble.py')]

native = shared_module(
  '_native',
  files(
    'arguments.c', 'arrays.c', 'cache.c', 'device.c', 'handle.c', 'launch.c', 'lists.c', 'module.c',
    'ordering.c', 'program.c', 'tracker.c', 'tune.c',
  ),
  track_heading_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  dependencies: [python.dependency(), tool_common_dep],
  gnu_symbol_visibility: 'hidden',
  # A launch passes through most of these files, and is timed in nanoseconds.
  c_args: ['-flto', '-fno-plt'],
  link_args: ['-flto', '-Wl,--exclude-libs,ALL'],
)

# See libclang.c.
libclang_names = custom_target(
  input: gpurtc_embed,
  output: 'libclang_names.c',
  command: [assemble, 'name-libclang', '@INPUT@'],
  capture: true,
)
wheel_embed = executable(
  'gpurtc-embed',
  'libclang.c',
  libclang_names,
  objects: gpurtc_embed.extract_all_objects(recursive: false),
  dependencies: core_dep,
  export_dynamic: true,
  link_args: ['-Wl,--unresolved-symbols=ignore-all', '-Wl,-z,lazy'],
)

package = custom_target(
  'python-package-folder',
  output: 'gpurtc',
  command: [
    assemble, 'assemble', meson.project_source_root(), '@OUTPUT@', native, libgpurtc, gpurtc_worker,
    wheel_embed, gpurtc_cache, gpurtc_cc, gpurtc_track,
  ],
  build_always_stale: true,
  install: true,
  install_dir: python.get_install_dir(pure: false),
  install_tag: 'python-package',
)
alias_target('python-package', package)
