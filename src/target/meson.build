core_sources += files('architectures.c', 'match.c', 'parse.c', 'target.c')
