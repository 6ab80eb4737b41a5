core_sources += files()
core_sources += files('device.c', 'memory.c', 'stream.c')
