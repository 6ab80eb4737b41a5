project('tracker', 'c')

m = meson.get_compiler('c').find_library('m')
executable('tracker', 'main.c', dependencies: [dependency('gpurtc'), m])
