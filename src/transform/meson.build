core_sources += files(
  'image.c',
  'llvm_cut.c',
  'llvm_module.c',
  'ptx.c',
  'ptx_bounds.c',
)

# Only a learning run's trials need these, so the library is spared them.
trial_sources = files(
  'ptx_approximate.c',
  'ptx_atomics.c',
  'ptx_flow.c',
  'ptx_fold.c',
  'ptx_kernel.c',
  'ptx_lift.c',
  'ptx_lift_arithmetic.c',
  'ptx_merge.c',
  'ptx_regroup.c',
  'ptx_repack.c',
  'ptx_variant.c',
)
