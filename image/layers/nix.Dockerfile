# Nix for one user, with no daemon. Its own sandbox needs namespaces, which a sandbox may not make.
ARG BASE
FROM ${BASE}
USER root
COPY relocate.sh /tmp/
RUN /tmp/relocate.sh nix nix-bin
WORKDIR /.sandboxd/layers/nix
RUN mkdir -p etc/nix \
    && printf '%s\n' 'sandbox = false' 'build-users-group =' 'experimental-features = nix-command flakes' \
        "build-hook = $PWD/usr/libexec/nix/build-remote" >etc/nix/nix.conf \
    && for program in usr/bin/nix*; do \
        printf '%s\n' '#!/bin/sh' \
            "export NIX_CONF_DIR=\${NIX_CONF_DIR:-$PWD/etc/nix} NIX_BIN_DIR=$PWD/usr/bin" \
            "export NIX_DATA_DIR=$PWD/usr/share USER=\${USER:-sandbox}" \
            "exec $PWD/$program \"\$@\"" >"bin/${program##*/}"; \
    done \
    && chmod 755 bin/*
