gateway = static_library(
  'gateway',
  files(
    'activity.c',
    'control.c',
    'edge.c',
    'follow.c',
    'gateway.c',
    'heartbeat.c',
    'hold.c',
    'link.c',
    'mask.c',
    'model.c',
    'pages.c',
    'preview.c',
    'preview_headers.c',
    'share.c',
    'table.c',
    'visitor.c',
  ),
  embed.process('progress.html'),
  dependencies: lib_dep,
)
gateway_dep = declare_dependency(link_with: gateway, dependencies: lib_dep)
