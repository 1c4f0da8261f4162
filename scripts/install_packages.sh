#!/bin/sh
# Installs the packages that one make target needs and that are missing.
# Where there is no apt, it only lists them.
set -eu

# Any one of "a|b" will do; the first is the one that is installed.
build='gcc libc6-dev cmake pkgconf|pkg-config libglib2.0-dev libevent-dev libsqlite3-dev
    libcurl4-openssl-dev|libcurl4-gnutls-dev|libcurl4-nss-dev libssl-dev libyajl-dev libyaml-dev
    libpcre2-dev libxxhash-dev libzstd-dev tzdata ca-certificates'

case "${1-}" in
build) needed=$build ;;
demo) needed="$build python3" ;;
bench) needed="$build python3 beanstalkd" ;;
test) needed="$build python3 python3-pytest python3-pytest-xdist" ;;
lint) needed="$build python3 clang-format clang-tidy flake8 mypy shellcheck" ;;
format) needed=clang-format ;;
*)
    echo "usage: $0 build|demo|bench|test|lint|format" >&2
    exit 2
    ;;
esac

is_installed() {
    echo "$1" | tr '|' ' ' | xargs dpkg-query --status 2>/dev/null | grep -q '^Status: .* installed$'
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# From here on, the arguments are the packages that are not known to be installed.
set --
for choices in $needed; do
    is_installed "$choices" || set -- "$@" "${choices%%|*}"
done
[ $# -gt 0 ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "If this step fails, install your system's equivalents of these Debian packages: $*"
    exit 0
fi

echo "Installing the missing packages: $*"
as_root apt-get update
as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
