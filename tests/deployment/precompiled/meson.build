# A folder of its own, since the example includes "saxpy.gpurtc.h".
saxpy_precompiled = executable(
  'saxpy-precompiled',
  examples / 'saxpy/main.c',
  custom_target(
    'saxpy-precompiled-bundle',
    input: examples / 'saxpy/saxpy.cu',
    output: ['saxpy.gpurtc.c', 'saxpy.gpurtc.h'],
    command: [
      gpurtc_embed, '@INPUT@', '--name', 'saxpy', '-o', '@OUTDIR@',
      '--precompile', 'sm_90,compute_75',
    ],
    env: {'GPURTC_CACHE_DISABLE': '1', 'GPURTC_WORKER': gpurtc_worker.full_path()},
    depends: gpurtc_worker,
  ),
  dependencies: gpurtc_dep,
)
