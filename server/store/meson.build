store_dependencies = [lib_dep, dependency('sqlite3', version: '>= 3.38')]
store = static_library(
  'store',
  files(
    'events.c',
    'gateways.c',
    'migrate.c',
    'sandboxes.c',
    'settings.c',
    'sql.c',
    'store.c',
    'tenants.c',
  ),
  embed.process(
    'migrations/sandboxes.sql',
  ),
  dependencies: store_dependencies,
)
store_dep = declare_dependency(link_with: store, dependencies: store_dependencies)
