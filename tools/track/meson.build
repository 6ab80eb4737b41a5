gpurtc_track = executable(
  'gpurtc-track',
  files(
    'batch.c', 'benchmark.c', 'collisions.c', 'command_bench.c', 'command_demo.c',
    'command_detector.c', 'command_run.c', 'command_score.c', 'command_simulate.c', 'command_tune.c',
    'csv_input.c', 'display.c', 'event.c', 'event_files.c', 'flight.c', 'lines.c', 'main.c', 'matching.c',
    'modules.c', 'numbers.c', 'options.c', 'report.c', 'report_plot.c', 'report_print.c',
    'session.c', 'simulation.c', 'sink.c', 'statistics.c', 'svg.c', 'trace.c', 'track_files.c',
    'workload.c',
  ),
  dependencies: [tool_common_dep, dependency('zlib'), cc.find_library('csv'), threads, m],
  install: true,
  install_rpath: program_rpath,
)
install_man('gpurtc-track.1')
