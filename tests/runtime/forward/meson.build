# The HIP API on top of CUDA: put forward_folder / 'rocm5' or 'rocm6' in LD_LIBRARY_PATH.
hip_header_arguments = ['-D__HIP_PLATFORM_AMD__']
forward_libraries = {}
if cc.has_header('hip/hip_runtime_api.h', args: hip_header_arguments)
  foreach rocm : ['5', '6']
    forward_libraries += {
      rocm: shared_module(
        'forward-rocm' + rocm,
        'hip.c',
        c_args: hip_header_arguments + ['-DFORWARD_ROCM=' + rocm],
        link_args: '-Wl,-soname,libamdhip64.so.' + rocm,
        include_directories: [public_include, private_include],
        dependencies: dl,
      ),
    }
  endforeach
endif
