tracking_sources += files('check.c', 'detectors.c', 'setup.c')
