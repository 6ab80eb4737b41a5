core_sources += files(
  'bounds.c', 'bundle.c', 'create.c', 'declarator.c', 'dictionary.c', 'draft.c', 'files.c',
  'flatten.c', 'gather.c', 'host.c', 'lexer.c', 'macros.c', 'outline.c', 'reach.c', 'render.c',
  'rewrite.c', 'search.c', 'traits.c',
)
core_sources += builtin_headers
