#!/usr/bin/env bash
# Unpacks Debian's PostgreSQL and Redis into /opt/databases. Installing them would bring LLVM, system users and a
# cluster, at five times the size.
set -euo pipefail

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    libatomic1 libicu72 libjemalloc2 liblzf1 libpq5 libreadline8 libxml2 libxslt1.1 tzdata
cd "$(mktemp -d)"
apt-get download -qq postgresql-15 postgresql-client-15 redis-tools
for package in *.deb; do
    dpkg-deb --extract "$package" /opt/databases
done
rm -r "$PWD" /var/lib/apt/lists/*

cd /opt/databases/usr
rm -r lib/postgresql/15/lib/{bitcode,llvmjit*} share/{locale,man,postgresql/15/man}
# One program, which goes by the name that it is called by.
ln -s redis-check-rdb bin/redis-server
for program in initdb pg_dump pg_isready pg_restore postgres psql; do
    ln -s "$PWD/lib/postgresql/15/bin/$program" /usr/local/bin
done
ln -s "$PWD"/bin/redis-{cli,server} /usr/local/bin
postgres --version
redis-server --version
