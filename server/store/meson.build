store_dependencies = [lib_dep, dependency('sqlite3', version: '>= 3.38')]
store = static_library(
  'store',
  files(
    'events.c',
    'gateways.c',
    'migrate.c',
    'providers.c',
    'refusals.c',
    'sandboxes.c',
    'secrets.c',
    'settings.c',
    'sql.c',
    'store.c',
    'tasks.c',
    'tenants.c',
    'threads.c',
  ),
  embed.process(
    'migrations/agents.sql',
    'migrations/egress.sql',
    'migrations/sandboxes.sql',
  ),
  dependencies: store_dependencies,
)
store_dep = declare_dependency(link_with: store, dependencies: store_dependencies)
