core_sources += files(
  'cuda.c',
  'device.c',
  'driver.c',
  'driver_memory.c',
  'driver_module.c',
  'driver_stream.c',
  'hip.c',
  'opencl.c',
  'opencl_graph.c',
  'opencl_memory.c',
  'opencl_module.c',
  'opencl_stream.c',
)
