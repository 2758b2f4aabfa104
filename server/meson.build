subdir('lib')
subdir('guest')
subdir('cli')
subdir('runtime')
subdir('gateway')
subdir('store')
subdir('core')
subdir('api')
subdir('backup')

configure_file(
  output: 'version.h',
  configuration: {'VERSION': '"@0@"'.format(meson.project_version()), 'COMMIT': '"@0@"'.format(get_option('commit'))},
)
executable('sandboxd', 'main.c', dependencies: api_dep, install: true)
