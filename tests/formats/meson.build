if get_option('cuda').disabled() or meson.is_cross_build()
  subdir_done()
endif

formats_user = executable('formats-user', 'user.c', dependencies: gpurtc_dep)
test(
  'formats',
  find_program('samples.sh'),
  env: deployment_environment + {
    'TEST_USER': formats_user.full_path(),
    'TEST_STANDIN': standin_folder,
  },
  # Not the stand-in: meson would put it on the library path of the whole script.
  depends: [formats_user, saxpy_example, gpurtc_cache, gpurtc_embed, gpurtc_track, gpurtc_worker],
  timeout: 120,
)
