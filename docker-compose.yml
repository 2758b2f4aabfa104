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
    cap_add:
      - NET_ADMIN # the firewall
      - SYS_ADMIN # btrfs quotas
    volumes:
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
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
    command:
      - --global.checkNewVersion=false
      - --global.sendAnonymousUsage=false
      - --entryPoints.web.address=${HTTP_BIND:-127.0.0.1}:${HTTP_PORT:-80}
      - --entryPoints.web.forwardedHeaders.trustedIPs=${SANDBOXD_TRUSTED_PROXIES:-127.0.0.0/8,::1}
      # The default of 60 s would cut long uploads.
      - --entryPoints.web.transport.respondingTimeouts.readTimeout=0
      # Routes match on the host alone, and apps expect their paths as they were sent.
      - --entryPoints.web.http.sanitizePath=false
      # Every route has the same backend, the gateway.
      - --serversTransport.maxIdleConnsPerHost=2048
      - --providers.docker.exposedByDefault=false
      - --providers.docker.constraints=Label(`sandboxd.managed`,`true`)
      - --providers.file.directory=/etc/traefik/routes
      - --providers.file.watch=true
    volumes:
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock:ro
      - ${SANDBOXD_DATA_DIR:-/var/lib/sandboxd}/traefik:/etc/traefik/routes:ro
