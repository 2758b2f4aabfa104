runtime_dependencies = [lib_dep, dependency('libnftables')]
# Static, as in the guest: the shared libarchive would load libxml2 and ICU.
runtime_dependencies += declare_dependency(dependencies: archive_libraries, link_args: '-Wl,--gc-sections')
runtime = static_library(
  'runtime',
  files(
    'blueprint.c',
    'btrfs.c',
    'bundle.c',
    'cgroup.c',
    'containers.c',
    'cpu_watch.c',
    'disk_watch.c',
    'docker.c',
    'engine.c',
    'errand.c',
    'firewall.c',
    'image_fetch.c',
    'images.c',
    'instances.c',
    'kubernetes/claims.c',
    'kubernetes/cluster.c',
    'kubernetes/kubernetes.c',
    'kubernetes/manifests.c',
    'kubernetes/operation.c',
    'kubernetes/pod.c',
    'kubernetes/pods.c',
    'kubernetes/probe.c',
    'kubernetes/restored.c',
    'kubernetes/startup.c',
    'kubernetes/watch.c',
    'layer_folders.c',
    'network.c',
    'resolvers.c',
    'rules.c',
    'runtime.c',
    'session.c',
    'setup.c',
    'stuck.c',
    'subnet.c',
    'system_folder.c',
    'tarball_read.c',
    'tarball_write.c',
    'traefik.c',
    'tree.c',
    'unlock.c',
    'volumes.c',
    'walk.c',
  ),
  embed.process('kubernetes/pod.json'),
  dependencies: runtime_dependencies,
)
runtime_dep = declare_dependency(link_with: runtime, dependencies: runtime_dependencies)

executable('sandboxd-volume', 'kubernetes/volume/main.c', dependencies: runtime_dep, install: true)

# It joins the guest's bundle. Sanitizers cannot be linked statically.
executable(
  'sandboxd-launch',
  'launch.c',
  include_directories: includes,
  link_args: ['-static', '-s'],
  override_options: ['b_sanitize=none', 'b_pie=false'],
  install: true,
  install_dir: 'lib/sandboxd/guest',
)
executable(
  'sudo',
  'sudo.c',
  link_args: ['-static', '-s'],
  override_options: ['b_sanitize=none', 'b_pie=false'],
  install: true,
  install_dir: 'lib/sandboxd/guest/bin',
)
