guest_sources += files(
  'build_context.c',
  'change.c',
  'charset.c',
  'content.c',
  'edits.c',
  'export.c',
  'glob.c',
  'job.c',
  'list.c',
  'pack.c',
  'path.c',
  'pump.c',
  'query.c',
  'range.c',
  'read.c',
  'routes.c',
  'search.c',
  'stage.c',
  'tree.c',
  'unpack.c',
  'upload.c',
  'walk.c',
  'watch.c',
)

# The shared libarchive would load libxml2 and ICU into every sandbox. Linked statically, with unused sections
# dropped, only tar, zip and the compressors that a zip may use come along. charset.h explains the wrap.
archive_libraries = []
foreach name : ['archive', 'z', 'bz2', 'lzma', 'zstd', 'nettle']
  archive_libraries += cc.find_library(name, static: true)
endforeach
guest_dependencies += declare_dependency(
  dependencies: archive_libraries,
  link_args: ['-Wl,--gc-sections', '-Wl,--wrap=nl_langinfo'],
)
