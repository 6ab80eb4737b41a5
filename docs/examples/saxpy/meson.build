project('saxpy', 'c')

gpurtc = dependency('gpurtc')
kernels = custom_target(
  input: 'saxpy.cu',
  output: ['saxpy.gpurtc.c', 'saxpy.gpurtc.h'],
  depfile: 'saxpy.gpurtc.d',
  command: [
    find_program(gpurtc.get_variable('gpurtc_embed')),
    '@INPUT@', '--name', 'saxpy', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@',
  ],
)
executable('saxpy', 'main.c', kernels, dependencies: gpurtc)
