project('tracelite', 'c',
  version: '0.2.0',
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

static = get_option('static')
if static
  add_project_arguments('-DTL_STATIC', language: 'c')
elif get_option('fuzz')
  add_project_arguments(
    '-DTL_FUZZING',
    '-fsanitize=fuzzer-no-link',
    # Tracing comparisons takes a third of the time; dictionaries stand in for it.
    '-fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls',
    '-gline-tables-only',
    get_option('b_sanitize') == 'none' ? [
      '-fsanitize-coverage-allowlist=' + meson.project_source_root() / 'tests/fuzz/parsers.txt',
      # A trap, unlike a report, lets the compiler drop most checks.
      '-fsanitize=undefined',
      '-fno-sanitize=alignment,null,object-size,pointer-overflow',
      '-fsanitize-trap=undefined',
      '-fstack-protector-strong',
      '-D_FORTIFY_SOURCE=2',
    ] : [
      '-fno-sanitize-recover=all',
      # So that the use of a variable that was never set faults every time.
      '-ftrivial-auto-var-init=pattern',
      '-fprofile-instr-generate',
      '-fcoverage-mapping',
    ],
    language: 'c',
  )
  if get_option('b_sanitize') != 'none'
    add_project_link_arguments('-fprofile-instr-generate', language: 'c')
  endif
endif

libraries = [
  dependency('libxxhash').partial_dependency(compile_args: true),
  dependency('threads'),
  cc.find_library('dl', required: false),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  cc.find_library('unistring', has_headers: 'unistr.h', static: static),
  cc.find_library('m'),
]
foreach name : ['capstone', 'expat', 'jansson', 'libarchive', 'libdeflate', 'libdw', 'libelf', 'libhs', 'liblzma', 'libseccomp', 'libzstd', 'sqlite3', 'zlib']
  libraries += dependency(name, static: static)
endforeach
if static
  # Vectorscan is C++, which its pkg-config file does not say.
  libraries += cc.find_library('stdc++')
else
  # Debian has no static Zydis.
  libraries += cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')
endif

sources = []
subdir('base')
subdir('model')
subdir('formats')
subdir('upload')
subdir('symbols')
subdir('builder')
subdir('importers')
subdir('analyzer')
subdir('pipeline')
subdir('render')
core = declare_dependency(
  link_with: static_library('tracelite-core', sources,
    dependencies: libraries,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: '.',
  dependencies: libraries,
)

subdir('tests/fuzz')
if get_option('fuzz')
  executable('fuzzer', harnesses, 'tests/fuzz/mapped_reads.c', 'tests/fuzz/mutator.c',
    get_option('b_sanitize') == 'none' ? [] : 'tests/fuzz/large_blocks.c',
    dependencies: core,
    link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=tl_source_read'],
  )
  subdir_done()
endif

subdir('cli')
cli = declare_dependency(
  link_with: static_library('tracelite-cli', cli_sources, dependencies: core),
  dependencies: core,
)
tracelite = executable('tracelite', 'cli/main.c',
  dependencies: cli,
  link_args: static ? '-static' : [],
  install: true,
)
if static
  subdir_done()
endif

doc_dir = get_option('datadir') / 'doc' / 'tracelite'
install_data('README.md', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)
subdir('lib')
subdir('packaging')
subdir('tests')
