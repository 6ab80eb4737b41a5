core_sources += files('constant.c', 'request.c', 'scalar.c')
