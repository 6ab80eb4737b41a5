# Each source is built by nvcc and embedded in each form here, so that a machine with a GPU needs
# neither libclang nor Eigen.
reference_target = 'sm_90'
differential_folder = meson.current_build_dir()
differential_groups = {
  'language': {
    'sources': {
      'facts': [],
      'names': [],
      'state': [],
      'arithmetic': [],
      'children': ['-rdc=true'],
    },
    'forms': ['source', 'ir', 'preprocessed', 'auto'],
  },
}
eigen = dependency('eigen3', method: 'pkg-config', required: false)
if eigen.found() and get_option('b_sanitize') == 'none'
  eigen_folder = eigen.get_variable('prefix') / 'include/eigen3'
  differential_groups += {
    'libraries': {
      'sources': {'fit': ['-I' + eigen_folder, '--expt-relaxed-constexpr'], 'sort': []},
      'forms': ['ir', 'preprocessed'],
    },
  }
elif not eigen.found()
  test('differential libraries', find_program('sh'), args: ['-c', 'exit 77'])
endif

reference_flags = {
  'arithmetic': {
    '': [],
    '-fast': ['--use_fast_math'],
    '-strict': ['--fmad=false', '--ftz=false', '--prec-div=true', '--prec-sqrt=true'],
  },
  'children': {'': ['-dlink']},
}
differential_harness = declare_dependency(
  link_with: static_library(
    'compare',
    'compare.c',
    c_args: '-DREFERENCE_TARGET="@0@"'.format(reference_target),
    dependencies: [core_dep, support_dep],
  ),
  dependencies: [core_dep, support_dep],
)

foreach group, members : differential_groups
  references = []
  foreach source, flags : members['sources']
    foreach suffix, more : reference_flags.get(source, {'': []})
      references += custom_target(
        input: 'kernels' / source + '.cu',
        output: source + suffix + '.cubin',
        build_by_default: true,
        depend_files: files('kernels/types.h', '../../../kernels/gpurtc/kernel.h'),
        command: [
          forms_nvcc, '-cubin', '-arch=' + reference_target, flags, more, '-w',
          '-I' + meson.project_source_root() / 'kernels', '@INPUT@', '-o', '@OUTPUT@',
        ],
      )
    endforeach
  endforeach

  foreach form : members['forms']
    bundles = []
    foreach source, flags : members['sources']
      name = source + '_' + form
      bundles += custom_target(
        input: 'kernels' / source + '.cu',
        output: [name + '.gpurtc.c', name + '.gpurtc.h', name + '.gpurtc'],
        depfile: name + '.d',
        command: [
          gpurtc_embed, '@INPUT@', '--name', name, '-o', '@OUTDIR@', '--depfile', '@DEPFILE@',
          '--quiet', '--form', form, '--arch', reference_target,
          name == 'children_source' ? ['--link', device_runtime] : [], '--', flags,
        ],
      )
    endforeach
    program = executable(
      group + '-' + form,
      group + '.c',
      bundles,
      c_args: '-DFORM=' + form,
      dependencies: differential_harness,
    )
    title = 'differential @0@ @1@'.format(group, form)
    test(
      title,
      find_program('code.sh'),
      args: [differential_folder, form, program, members['sources'].keys()],
      env: forms_environment,
      depends: forms_programs + references,
      timeout: 300,
    )
    test(
      title + ' on a GPU',
      program,
      args: differential_folder,
      env: test_environment,
      depends: [gpurtc_worker, references],
      suite: 'gpu',
      timeout: 300,
    )
  endforeach
endforeach
