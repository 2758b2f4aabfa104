# Runs the checkout's freshly built programs in the real services. A crash stays visible.

x-under-test: &under-test
  restart: "no"
  dns: ["${INTERNET_ADDRESS}"]

services:
  sandboxd:
    <<: *under-test
    volumes:
      - ${STATE}/prefix:/usr/local:ro
      - ${OUTSIDE_CA}:/etc/ssl/certs/ca-certificates.crt:ro
    environment:
      G_SLICE: always-malloc
      UBSAN_OPTIONS: print_stacktrace=1
  gateway:
    <<: *under-test
    volumes:
      - ${STATE}/prefix:/usr/local:ro
      - ${OUTSIDE_CA}:/etc/ssl/certs/ca-certificates.crt:ro
    environment:
      G_SLICE: always-malloc
      UBSAN_OPTIONS: print_stacktrace=1
