api_dependencies = [core_dep, dependency('libh2o-evloop', include_type: 'system')]
api = static_library(
  'api',
  files(
    'agent_routes.c',
    'command_routes.c',
    'egress_routes.c',
    'event_routes.c',
    'file_routes.c',
    'forward.c',
    'forward_socket.c',
    'instance_routes.c',
    'reply.c',
    'request.c',
    'router.c',
    'routes.c',
    'sandbox_calls.c',
    'sandbox_json.c',
    'sandbox_routes.c',
    'server.c',
    'task_routes.c',
    'tenant_routes.c',
    'thread_routes.c',
    'unversioned_routes.c',
  ),
  embed.process(
    'openapi.yaml',
  ),
  c_args: '-DH2O_USE_LIBUV=0',
  dependencies: api_dependencies,
)
api_dep = declare_dependency(link_with: api, dependencies: api_dependencies)
