gpurtc_track = executable(
  'gpurtc-track',
  files(
    'collisions.c', 'command_detector.c', 'command_simulate.c', 'event.c', 'flight.c', 'main.c',
    'modules.c', 'options.c', 'simulation.c', 'sink.c',
  ),
  dependencies: [tool_common_dep, dependency('zlib'), m],
  build_by_default: false,
)
