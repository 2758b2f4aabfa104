# The control plane and the gateway. The build context is the repository's root.
# Debian 12 is the last release that packages h2o.
ARG DEBIAN_IMAGE=debian:12-slim
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${DEBIAN_IMAGE} AS toolchain
COPY server/packages.txt /tmp/packages.txt
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/packages.txt \
        apt-get install -qq --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* /tmp/packages.txt

FROM toolchain AS build
# With the cache below, an upgrade compiles only what changed.
RUN apt-get update -qq && apt-get install -qq --no-install-recommends ccache && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY meson* ./
COPY image image
COPY server server
ARG COMMIT=unknown
RUN --mount=type=cache,target=/root/.cache/ccache CC="ccache gcc" CCACHE_MAXSIZE=200M \
    meson setup build --buildtype=release --prefix=/usr/local --libdir=lib -Dtests=false -Dcommit="$COMMIT" \
    && meson install -C build --destdir /out
# The packages that own the libraries the programs load; dpkg knows some of them without /usr.
RUN ldd /out/usr/local/bin/* | awk '$3 ~ /^\// { sub(/^\/usr/, "", $3); print "*" $3 }' | sort -u \
    | xargs dpkg-query --search | cut -d: -f1 | sort -u >/runtime-packages.txt

# The two secrets, both optional, carry the host's package registry and certificate authorities.
FROM ${NODE_IMAGE} AS console
WORKDIR /console
COPY console/package*.json console/.npmrc ./
COPY console/client/package.json client/
RUN --mount=type=secret,id=env --mount=type=secret,id=ca \
    if [ -s /run/secrets/env ]; then . /run/secrets/env; fi; npm ci --ignore-scripts --no-audit --no-fund
COPY console .
RUN npm run build

FROM ${DEBIAN_IMAGE}
COPY --from=build /runtime-packages.txt /tmp/packages.txt
# uninstall.sh removes the firewall tables with this image's nft.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/packages.txt \
        apt-get install -qq --no-install-recommends ca-certificates nftables \
    && rm -rf /var/lib/apt/lists/* /tmp/packages.txt
COPY --from=build /out/usr/local /usr/local
COPY --from=console /console/dist /usr/local/share/sandboxd/console
RUN sandboxd version
CMD ["sandboxd", "serve"]
