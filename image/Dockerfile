# The default sandbox. It needs no entry point: the control plane mounts the guest and starts that.
ARG NODE_IMAGE=node:24-bookworm-slim
ARG UV_IMAGE=ghcr.io/astral-sh/uv:0.9

FROM ${UV_IMAGE} AS uv

# The two secrets carry the host's package registry and certificate authorities into a step
# without leaving them in a layer. Both are optional.
FROM ${NODE_IMAGE} AS tools
COPY tools /opt/tools
RUN --mount=type=secret,id=env --mount=type=secret,id=ca \
    if [ -s /run/secrets/env ]; then . /run/secrets/env; fi; bash /opt/tools/install.sh

FROM ${NODE_IMAGE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        ca-certificates curl g++ gcc git jq less libc6-dev make openssh-client pkg-config procps \
        python-is-python3 python3 python3-dev python3-pip python3-venv ripgrep unzip vim-tiny xz-utils zip \
    && rm -rf /var/lib/apt/lists/* \
    && ln -s /usr/bin/vim.tiny /usr/local/bin/vim \
    && if id node >/dev/null 2>&1; then userdel --remove node; fi \
    && groupadd --gid 1000 sandbox \
    && useradd --uid 1000 --gid 1000 --no-create-home --home-dir /home/sandbox --shell /bin/bash sandbox \
    && install -d -o sandbox -g sandbox /home/sandbox

COPY --from=uv / /opt/uv/
COPY --from=tools /opt/tools /opt/tools
COPY profile.sh /etc/profile.d/sandbox.sh
COPY skel /opt/sandbox-skel
RUN find /opt/tools/bin /opt/uv -mindepth 1 -maxdepth 1 -xtype f -executable -exec ln -sft /usr/local/bin {} + \
    && cp -r /etc/skel/. /opt/sandbox-skel \
    && mkdir -p /opt/sandbox-skel/workspace/app /opt/templates \
    && chown -R sandbox:sandbox /opt/sandbox-skel

COPY presets/packages.txt /tmp/packages.txt
RUN apt-get update -qq \
    && sed 's/#.*//' /tmp/packages.txt | DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq --no-install-recommends \
    && rm -rf /var/lib/apt/lists/* /tmp/packages.txt
RUN --mount=type=bind,source=presets,target=/src/presets --mount=type=tmpfs,target=/root \
    --mount=type=secret,id=env --mount=type=secret,id=ca \
    if [ -s /run/secrets/env ]; then . /run/secrets/env; fi; bash /src/presets/build.sh

# For the check that loads the app after an agent's turn.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        chromium-headless-shell fonts-liberation \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,source=databases.sh,target=/src/databases.sh bash /src/databases.sh

# The root file system is read-only, so whatever a user installs "globally" goes to the home.
ENV HOME=/home/sandbox \
    LANG=C.UTF-8 \
    SHELL=/bin/bash \
    NPM_CONFIG_PREFIX=/home/sandbox/.local \
    NPM_CONFIG_UPDATE_NOTIFIER=false \
    PNPM_HOME=/home/sandbox/.local/share/pnpm \
    PIP_BREAK_SYSTEM_PACKAGES=1 \
    PATH=/home/sandbox/.local/bin:/home/sandbox/.local/share/pnpm/bin:/home/sandbox/.bun/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
USER 1000:1000
WORKDIR /home/sandbox
ENTRYPOINT []
CMD ["bash"]
