sources += files(
  'archive.c',
  'decompress.c',
  'directory.c',
  'inflater.c',
  'upload.c',
)
