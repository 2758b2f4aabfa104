store_dependencies = [lib_dep, dependency('sqlite3', version: '>= 3.38')]
store = static_library(
  'store',
  files(
    'audit.c',
    'events.c',
    'gateways.c',
    'grants.c',
    'migrate.c',
    'passes.c',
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
    'usage.c',
    'users.c',
  ),
  embed.process(
    'migrations/accounts.sql',
    'migrations/agents.sql',
    'migrations/egress.sql',
    'migrations/previews.sql',
    'migrations/sandboxes.sql',
  ),
  dependencies: store_dependencies,
)
store_dep = declare_dependency(link_with: store, dependencies: store_dependencies)
