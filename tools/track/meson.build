# The names and units of the columns of hits. The Python package links these too.
track_heading_sources = files('headings.c', 'hit_columns.c', 'notes.c')
# What reads a file of hits, and what writes the results. Tests link these too.
track_reader_sources = track_heading_sources + files(
  'csv_header.c', 'csv_input.c', 'event.c', 'event_files.c', 'event_set.c', 'foreign.c',
  'hit_files.c', 'lines.c', 'module_file.c', 'numbers.c', 'orientation.c',
)
track_writer_sources = files('display.c', 'display_planes.c', 'results.c', 'svg.c', 'track_files.c')
track_dependencies = [tool_common_dep, dependency('zlib'), cc.find_library('csv'), threads, m]

gpurtc_track = executable(
  'gpurtc-track',
  track_reader_sources,
  track_writer_sources,
  files(
    'batch.c', 'benchmark.c', 'collisions.c', 'command_bench.c', 'command_demo.c',
    'command_detector.c', 'command_run.c', 'command_score.c', 'command_simulate.c',
    'command_tune.c', 'event_ids.c', 'flight.c', 'job.c',
    'lanes.c', 'main.c', 'matching.c', 'modules.c', 'options.c', 'report.c', 'report_plot.c',
    'report_print.c', 'scoring.c', 'session.c', 'simulation.c', 'sink.c',
    'statistics.c', 'trace.c', 'truth_files.c', 'workload.c',
    'field.c', 'journey.c', 'material.c', 'noise.c', 'readout.c',
    'calibration.c', 'derivation.c', 'origins.c', 'residuals.c', 'survey.c',
  ),
  dependencies: track_dependencies,
  install: true,
  install_rpath: program_rpath,
)
install_man('gpurtc-track.1')
install_data(
  'gpurtc-track.bash',
  rename: 'gpurtc-track',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
