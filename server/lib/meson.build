# Programs link this archive with --as-needed, so each loads only the libraries that it really uses.
lib = static_library(
  'sandboxd',
  files(
    'call.c',
    'channel.c',
    'crypto.c',
    'env.c',
    'error.c',
    'frames.c',
    'hosts.c',
    'http_client.c',
    'id.c',
    'json.c',
    'json_parse.c',
    'lines.c',
    'log.c',
    'manifest.c',
    'net.c',
    'relay.c',
    'relay_dial.c',
    'relay_exchange.c',
    'relay_message.c',
    'relay_socket.c',
    'stream.c',
    'work.c',
    'yaml.c',
  ),
  include_directories: includes,
  implicit_include_directories: false, # or lib/yaml.h would hide libyaml's header
  dependencies: lib_dependencies,
)
lib_dep = declare_dependency(link_with: lib, include_directories: includes, dependencies: lib_dependencies)
