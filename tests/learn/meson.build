# Learning runs, and the variants that they leave.
if meson.is_cross_build()
  subdir_done()
endif

foreach name : ['guard', 'profiles', 'search']
  test(
    'learn-' + name,
    executable('learn-' + name, name + '.c', dependencies: [trial_dep, support_dep]),
    env: test_environment,
  )
endforeach

learning_job = executable('learning-job', 'gpu/job.c', dependencies: gpurtc_dep)
test(
  'learning on a GPU',
  find_program('gpu/run.sh'),
  env: test_environment + {'TEST_LEARNING_JOB': learning_job.full_path()},
  depends: [gpurtc_cc, gpurtc_cache, gpurtc_embed, gpurtc_worker, learning_job],
  suite: ['gpu', 'unsanitized'],
  timeout: 900,
)

test(
  'lifting edges',
  executable(
    'test-lifting-edges',
    'test_lifting_edges.c',
    dependencies: [bundle_harness, trial_dep],
  ),
  env: test_environment,
  depends: gpurtc_worker,
)

if get_option('cuda').disabled()
  subdir_done()
endif

compiled_dep = declare_dependency(
  link_with: static_library('compiled', 'compiled.c', dependencies: [core_dep, support_dep]),
  dependencies: [trial_dep, support_dep],
)
foreach name, more : {
  'goals': [], 'analysis': [], 'recipes': [], 'integers': [], 'regrouping': [],
  'production': [standin_driver],
}
  test(
    'learn-' + name,
    executable('learn-' + name, name + '.c', dependencies: [compiled_dep] + more),
    env: test_environment,
    depends: gpurtc_worker,
    # A reset leaks the stand-in's objects.
    suite: name == 'production' ? ['unsanitized'] : [],
    timeout: 120,
  )
endforeach

plant = executable('plant', 'plant.c', dependencies: core_dep)
test(
  'learn-programs',
  find_program('programs.sh'),
  env: nvcc_environment + {'TEST_PLANT': plant.full_path()},
  depends: launcher_programs + [plant, launcher_steps, standin_cudart],
  suite: 'unsanitized',
  timeout: 600,
)

emulated = shared_module('emulated', 'emulated.c', dependencies: standin_driver)
test(
  'learn-trials',
  find_program('trials.sh'),
  env: nvcc_environment + {'TEST_EMULATED': emulated.full_path()},
  depends: launcher_programs + [emulated, standin_cudart],
  suite: 'unsanitized',
  timeout: 600,
)
