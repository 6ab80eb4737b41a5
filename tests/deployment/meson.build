if meson.is_cross_build()
  subdir_done()
endif

witness = shared_module('witness', 'witness.c', dependencies: [dl, zstd])
deployment_environment = test_environment + {
  'TEST_SAXPY': saxpy_example.full_path(),
  'TEST_WITNESS': witness.full_path(),
}

test(
  'second-run',
  find_program('second_run.sh'),
  env: deployment_environment,
  depends: [saxpy_example, witness, gpurtc_worker],
  suite: ['gpu', 'unsanitized'],
  timeout: 120,
)

if not is_variable('embed_gpu_test') or get_option('cuda').disabled()
  test('deployment-nvidia', find_program('sh'), args: ['-c', 'exit 77'], suite: 'gpu')
  subdir_done()
endif
subdir('precompiled')
nvidia_programs = [saxpy_precompiled, embed_gpu_test]
if '6' in forward_runtimes and not get_option('hip').disabled()
  nvidia_programs += [forward_runtimes['6'], forward_hiprtc]
endif
nvidia_arguments = []
foreach program : nvidia_programs
  nvidia_arguments += program.full_path()
endforeach
test(
  'deployment-nvidia',
  find_program('nvidia.sh'),
  args: nvidia_arguments,
  env: deployment_environment,
  depends: nvidia_programs + [saxpy_example, witness, gpurtc_worker, gpurtc_cache, gpurtc_track],
  suite: ['gpu', 'unsanitized'],
  timeout: 600,
)
