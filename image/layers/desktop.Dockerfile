# An X server with VNC, a window manager, a browser, and the tools that the guest drives them with.
ARG BASE
FROM ${BASE}
USER root
COPY relocate.sh /tmp/
RUN /tmp/relocate.sh desktop chromium chromium-common fonts-liberation jwm libnss3 maim \
    tigervnc-standalone-server x11-xkb-utils xdotool xkb-data
WORKDIR /.sandboxd/layers/desktop
# The X server has the folder of xkbcomp compiled in. With none, it looks on the PATH.
RUN perl -0777 -pi -e 's{\0/usr/bin\0}{"\0" x 10}e or die' usr/bin/Xtigervnc \
    && find usr/lib -name 'lib*.so' \( -name '*softokn*' -o -name '*freebl*' -o -name '*nssckbi*' \) -exec cp -t runtime {} + \
    && printf '%s\n' '<fontconfig><include ignore_missing="yes">/etc/fonts/fonts.conf</include>' \
        '<alias><family>sans-serif</family><prefer><family>Liberation Sans</family></prefer></alias>' \
        "<dir>$PWD/usr/share/fonts</dir><cachedir>/tmp/fontconfig</cachedir></fontconfig>" >fonts.conf \
    && printf '%s\n' '<JWM><RootMenu onroot="13"><Program label="Browser">chromium</Program></RootMenu>' \
        '<Tray x="0" y="-1" height="28"><TrayButton label="Browser">exec:chromium</TrayButton><TaskList/></Tray>' \
        '<FocusModel>click</FocusModel><Desktops><Background type="solid">#2b303b</Background></Desktops>' \
        '<Mouse context="title" button="1">move</Mouse><Mouse context="border" button="1">resize</Mouse>' \
        '<Mouse context="close" button="-1">close</Mouse><Mouse context="maximize" button="-1">maximize</Mouse>' \
        '<Mouse context="minimize" button="-1">minimize</Mouse></JWM>' >jwm.xml \
    && wrap() { printf '%s\n' '#!/bin/sh' "export DISPLAY=\${DISPLAY:-:0} FONTCONFIG_FILE=$PWD/fonts.conf" \
        "exec $PWD/$* \"\$@\"" >"bin/${1##*/}"; } \
    && wrap usr/bin/Xtigervnc -xkbdir "$PWD/usr/share/X11/xkb" \
    && wrap usr/bin/jwm -f "$PWD/jwm.xml" \
    && wrap usr/lib/chromium/chromium --no-sandbox --test-type --disable-gpu --disable-dev-shm-usage --no-first-run \
        --no-default-browser-check --start-maximized --hide-crash-restore-bubble --password-store=basic \
        --disable-background-networking --disable-component-update \
    && for program in maim xdotool xkbcomp; do wrap "usr/bin/$program"; done \
    && chmod 755 bin/*
