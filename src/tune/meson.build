core_sources += files('search.c', 'trial.c', 'tuner.c', 'variants.c')
