# Each <name>_fuzz.c, with what it links. tests/fuzz/run builds and runs them.
fuzz_targets = {
  'acp': [guest_dep],
  'guest_replies': [api_dep],
  'hostnames': [gateway_dep],
  'json': [lib_dep],
  'manifests': [guest_dep],
  'model_streams': [gateway_dep],
  'relay': [gateway_dep],
  'tokens': [lib_dep],
  'tunnels': [gateway_dep],
}

# Only clang can link them, so other builds only declare them, which lets clang-tidy find them.
fuzz_support = static_library('fuzz', 'fuzz.c', dependencies: lib_dep, build_by_default: false)
foreach name, dependencies : fuzz_targets
  executable(
    name + '_fuzz',
    name + '_fuzz.c',
    dependencies: dependencies,
    link_whole: fuzz_support,
    link_args: ['-fsanitize=fuzzer', '-no-pie'],
    pie: false,
    build_by_default: false,
  )
endforeach
