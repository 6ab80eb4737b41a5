version_script = meson.current_source_dir() / 'gpurtc.map'
libgpurtc = shared_library(
  'gpurtc',
  tracking_sources,
  link_whole: core,
  include_directories: [public_include, include_directories('../../kernels')],
  dependencies: core_dependencies + [m],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  version: meson.project_version(),
  install: true,
)
gpurtc_dep = declare_dependency(link_with: libgpurtc, include_directories: public_include)
