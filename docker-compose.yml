# Settings live in .env. ./install.sh builds the images and starts these services.

x-service: &service
  network_mode: host
  userns_mode: host
  restart: unless-stopped
  security_opt: ["no-new-privileges:true", "label=disable"]
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

services:
  # The control plane. Docker resolves bind sources on the host, so the data directory has one path on both sides.
  sandboxd:
    <<: *service
    image: ${SERVER_IMAGE:-sandboxd-server:latest}
    command: [sandboxd, serve]
    env_file: ${ENV_FILE:-.env}
    environment:
      DOCKER_HOST: unix:///run/engine/${DOCKER_SOCKET_NAME:-docker.sock}
      SANDBOXD_ENV_FILE: /etc/sandboxd/.env
    cap_add:
      - NET_ADMIN # the firewall
      - SYS_ADMIN # btrfs quotas
    volumes:
      # Folders, since a restarted engine makes a new socket, and an editor a new file.
      - ${DOCKER_SOCKET_DIR:-/run}:/run/engine:ro
      - ${SETTINGS_DIR:-.}:/etc/sandboxd:ro
      - ${SANDBOXD_DATA_DIR:-/var/lib/sandboxd}:${SANDBOXD_DATA_DIR:-/var/lib/sandboxd}:${DATA_PROPAGATION:-rslave}
      - /sys/fs/cgroup:/host/cgroup

  # Carries tenants' traffic, so it gets no secrets and no Docker. It binds its ports, then becomes nobody.
  gateway:
    <<: *service
    image: ${SERVER_IMAGE:-sandboxd-server:latest}
    command: [sandboxd, gateway]
    read_only: true
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE, SETGID, SETUID]
    environment:
      SANDBOXD_DATA_DIR: ${SANDBOXD_DATA_DIR:-/var/lib/sandboxd}
      SANDBOXD_EDGE: ${SANDBOXD_EDGE:-traefik}
      SANDBOXD_GATEWAY_BIND: ${SANDBOXD_GATEWAY_BIND:-127.0.0.1:9091}
      SANDBOXD_LOG_LEVEL: ${SANDBOXD_LOG_LEVEL:-info}
      HTTP_BIND: ${HTTP_BIND:-127.0.0.1}
      HTTP_PORT: ${HTTP_PORT:-80}
    volumes:
      - ${SANDBOXD_DATA_DIR:-/var/lib/sandboxd}/run:${SANDBOXD_DATA_DIR:-/var/lib/sandboxd}/run

  # install.sh sets COMPOSE_PROFILES to the value of SANDBOXD_EDGE, so the built-in edge runs without this.
  traefik:
    <<: *service
    profiles: [traefik]
    image: ${TRAEFIK_IMAGE:-traefik:v3.7}
    read_only: true
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    # Ports and certificates, as scripts/tls.sh works them out from .env.
    env_file: ${ENV_FILE:-.env}.traefik
    environment:
      TRAEFIK_GLOBAL_CHECKNEWVERSION: "false"
      TRAEFIK_GLOBAL_SENDANONYMOUSUSAGE: "false"
      # Every route has the same backend, the gateway.
      TRAEFIK_SERVERSTRANSPORT_MAXIDLECONNSPERHOST: "2048"
      TRAEFIK_PROVIDERS_DOCKER_ENDPOINT: unix:///run/engine/${DOCKER_SOCKET_NAME:-docker.sock}
      TRAEFIK_PROVIDERS_DOCKER_EXPOSEDBYDEFAULT: "false"
      # The containers of a tenant's build have whatever labels its Dockerfile says, but not this secret.
      TRAEFIK_PROVIDERS_DOCKER_CONSTRAINTS: Label(`sandboxd.managed`,`true`) && Label(`sandboxd.route-key`,`${SANDBOXD_ROUTE_KEY:-}`)
      TRAEFIK_PROVIDERS_FILE_DIRECTORY: /etc/traefik/routes
      TRAEFIK_PROVIDERS_FILE_WATCH: "true"
    volumes:
      - ${DOCKER_SOCKET_DIR:-/run}:/run/engine:ro
      - ${SANDBOXD_DATA_DIR:-/var/lib/sandboxd}/traefik:/etc/traefik/routes:ro
      - ${SANDBOXD_DATA_DIR:-/var/lib/sandboxd}/acme:/etc/traefik/acme
