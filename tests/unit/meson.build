cmocka = dependency('cmocka')

# Each <name>_test.c, with what it links.
unit_tests = {
  'acp': [guest_dep],
  'archive': [guest_dep, runtime_dep],
  'backup': [backup_dep],
  'detect': [guest_dep, runtime_dep],
  'egress': [gateway_dep],
  'env_file': [lib_dep],
  'environment_files': [core_dep],
  'file_path': [guest_dep, runtime_dep],
  'blueprint': [runtime_dep],
  'cgroup': [runtime_dep],
  'gateway_scan': [gateway_dep],
  'git': [gateway_dep, guest_dep],
  'guest_http': [guest_dep],
  'hosts': [lib_dep],
  'journal': [guest_dep],
  'json': [lib_dep],
  'store': [store_dep],
  'task_result': [core_dep],
  'task_run': [core_dep],
  'text_edit': [cli_dep],
  'transition': [core_dep],
  'limiter': [lib_dep],
  'manifest': [lib_dep],
  'meter': [gateway_dep],
  'migration': [store_dep, runtime_dep],
  'network': [runtime_dep],
  'pod': [runtime_dep],
  'preview_headers': [gateway_dep],
  'preview_token': [lib_dep],
  'relay': [lib_dep],
  'relay_message': [lib_dep],
  'release': [guest_dep],
  'replay': [guest_dep],
  'share': [gateway_dep],
  'tarball': [runtime_dep],
  'tree': [runtime_dep],
  'volumes': [runtime_dep],
  'web_push': [lib_dep],
  'work': [lib_dep],
  'yaml': [lib_dep],
}

foreach name, dependencies : unit_tests
  test(
    name,
    executable(name + '_test', name + '_test.c', dependencies: [cmocka, dependencies]),
    env: {
      'CMOCKA_MESSAGE_OUTPUT': 'TAP',
      'G_SLICE': 'always-malloc',
      'SCHEMA_FIXTURES': meson.project_source_root() / 'tests/fixtures/schemas',
    },
    protocol: 'tap',
    timeout: 300,
  )
endforeach
