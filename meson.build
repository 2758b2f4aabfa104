project(
  'sandboxd',
  'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized', 'b_pie=true'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wno-unused-parameter',
  '-Wshadow',
  '-Wformat=2',
  '-Wvla',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-fno-strict-aliasing', # libev's watcher macros
  '-fstack-protector-strong',
  '-fstack-clash-protection',
  language: 'c',
)
if get_option('b_sanitize') != 'none'
  add_project_arguments('-fno-sanitize-recover=all', language: 'c')
elif get_option('optimization') != '0'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=3', language: 'c')
endif
# Marks the targets of indirect jumps, on x86-64 and on arm64.
add_project_arguments(
  cc.get_supported_arguments('-fcf-protection=full', '-mbranch-protection=standard'),
  language: 'c',
)
add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack,-z,separate-code', language: 'c')

# EMBED(name, path) finds its files from the project's root. A target that uses it lists the output of
# embed.process(files...) among its sources, and the C file includes the header made for each file, named
# <file name>.h. That header holds the file's hash, so a change rebuilds the object, under ccache too.
add_project_arguments('-Wa,-I' + meson.project_source_root(), language: 'c')
embed = generator(
  find_program('sh'),
  arguments: ['-c', 'echo "extern char embedded_$(sha256sum <"$0" | cut -c1-32);" >"$1"', '@INPUT@', '@OUTPUT@'],
  output: '@PLAINNAME@.h',
)

includes = include_directories('server')
lib_dependencies = [
  dependency('glib-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('libcjson'),
  dependency('libcurl'),
  dependency('openssl'),
  dependency('yaml-0.1'),
  dependency('threads'),
  cc.find_library('ev'),
  cc.find_library('http_parser'),
  cc.find_library('m'),
]

subdir('server')
if get_option('tests')
  subdir('tests/unit')
  subdir('tests/fuzz')
endif
