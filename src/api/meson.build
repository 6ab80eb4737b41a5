core_sources += files()
core_sources += files('device.c', 'memory.c', 'stream.c')
core_sources += files('bundle.c', 'kernel.c', 'program.c')
