foreach name, suites : {
  'usage': [],
  'simulate': [],
  'detector': [],
  'score': [],
  'input': ['gpu'],
  'formats': ['gpu'],
  'run': ['gpu'],
  'searches': ['gpu', 'slow'],
  'quality': ['gpu', 'slow'],
  'events': ['gpu', 'slow', 'events'],
  'derive': ['gpu', 'slow'],
  'acts': ['gpu', 'slow', 'unsanitized'],
  'measure': ['gpu', 'slow'],
}
  test(
    'track-' + name,
    find_program(name + '.sh'),
    env: test_environment,
    depends: gpurtc_track,
    suite: suites,
    timeout: 600,
  )
endforeach

foreach name : ['tables', 'hits', 'output']
  test(
    'track-' + name,
    executable(
      'test-track-' + name,
      'test_' + name + '.c',
      objects: gpurtc_track.extract_objects(track_reader_sources, track_writer_sources),
      dependencies: [support_dep, track_dependencies],
    ),
  )
endforeach
