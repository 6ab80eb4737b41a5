core_sources += files()
core_sources += files('device.c', 'memory.c', 'stream.c')
core_sources += files('bundle.c', 'kernel.c', 'program.c')
core_sources += files(
  'cache.c', 'cache_bundles.c', 'cache_entry.c', 'cache_extract.c', 'cache_input.c',
  'cache_settings.c', 'cache_targets.c', 'cache_upkeep.c', 'cache_warm.c', 'doctor.c',
  'doctor_probe.c',
)
core_sources += files('tune.c')
