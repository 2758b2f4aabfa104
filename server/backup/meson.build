# Dropping unused sections leaves out libarchive's other formats, and the libraries that they need.
backup_dependencies = [
  runtime_dep,
  store_dep,
  declare_dependency(dependencies: archive_libraries, link_args: '-Wl,--gc-sections'),
]
backup = static_library(
  'backup',
  files('format.c', 'reader.c', 'restore.c', 'save.c', 'stage.c', 'writer.c'),
  dependencies: backup_dependencies,
)
backup_dep = declare_dependency(link_with: backup, dependencies: backup_dependencies)
executable('sandboxd-backup', 'main.c', dependencies: backup_dep, install: true)
