guest_sources = files(
  'attached.c',
  'child.c',
  'command.c',
  'command_routes.c',
  'config.c',
  'exec.c',
  'health.c',
  'hooks.c',
  'http_connection.c',
  'http_reply.c',
  'http_request.c',
  'launch.c',
  'loopback.c',
  'manifest_file.c',
  'port_socket.c',
  'ports.c',
  'proc.c',
  'process.c',
  'process_log.c',
  'process_routes.c',
  'reaper.c',
  'replay.c',
  'routes.c',
  'run.c',
  'seed.c',
  'services.c',
  'setup.c',
  'status.c',
  'supervisor.c',
  'terminal.c',
  'terminal_routes.c',
  'tunnel.c',
  'wait.c',
  'websocket.c',
)
guest_sources += embed.process(files('services.sh'))
# Each library that is loaded costs every sandbox memory, used or not.
guest_dependencies = [lib_dep, cc.find_library('wslay')]

subdir('agent')
subdir('desktop')
subdir('detect')
subdir('files')
subdir('git')
subdir('release')

guest_lib = static_library(
  'guest',
  guest_sources,
  c_args: '-DGUEST_VERSION="@0@"'.format(meson.project_version()),
  dependencies: guest_dependencies,
  implicit_include_directories: false,
)
guest_dep = declare_dependency(link_with: guest_lib, dependencies: guest_dependencies)
guest_program = executable('sandboxd-guest', 'main.c', dependencies: guest_dep)

guest_bundle = custom_target(
  'guest-bundle',
  input: [guest_program, 'release/serve.mjs'],
  output: 'guest',
  command: [find_program('bundle.sh'), '@INPUT0@', '@OUTPUT@', '@INPUT1@'],
  install: true,
  install_dir: 'lib/sandboxd',
)
