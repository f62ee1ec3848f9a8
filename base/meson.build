sources += files(
  'arena.c',
  'bytes.c',
  'error.c',
  'hash.c',
  'lines.c',
  'map.c',
  'names.c',
  'pages.c',
  'source.c',
  'tempfile.c',
  'text.c',
  'vec.c',
)
