track_environment = test_environment + {'TEST_TRACK_CACHES': meson.current_build_dir() / 'caches'}
foreach name, suites : {
  'usage': [],
  'simulate': [],
  'score': [],
  'input': ['gpu'],
  'run': ['gpu'],
  'quality': ['gpu', 'slow'],
  'events': ['gpu', 'slow', 'events'],
  'measure': ['gpu', 'slow'],
}
  test(
    'track-' + name,
    find_program(name + '.sh'),
    env: track_environment,
    depends: gpurtc_track,
    suite: suites,
    timeout: 600,
  )
endforeach
