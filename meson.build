project('tracelite', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DTL_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wvla',
    # A callback has its table's signature, and a table's rows leave out what is zero.
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

libraries = [
  dependency('capstone'),
  dependency('expat'),
  dependency('jansson'),
  dependency('libarchive'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('libxxhash').partial_dependency(compile_args: true),
  dependency('libzstd'),
  dependency('sqlite3'),
  dependency('threads'),
  dependency('zlib'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  cc.find_library('m'),
]

sources = []
subdir('base')
subdir('formats')
subdir('importers')
subdir('analyzer')
core = declare_dependency(
  link_with: static_library('tracelite-core', sources, dependencies: libraries),
  include_directories: '.',
  dependencies: libraries,
)

subdir('cli')
tracelite = executable('tracelite', cli_sources, dependencies: core, install: true)

subdir('tests')
