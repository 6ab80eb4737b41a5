core_sources += files('binary.c')
