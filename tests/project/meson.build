source_root = meson.project_source_root()

test('project-layers', find_program('layers.sh'), args: source_root)
test('project-headers', find_program('headers.sh'), args: source_root / 'include')
