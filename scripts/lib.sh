# shellcheck shell=bash
# What the scripts beside this file share: packages, the build, and a throwaway server.
# Sourcing it moves to the top of the checkout.

set -euo pipefail
shopt -s inherit_errexit
umask 022 # the server may run as another user
case ${PG_CONFIG:-} in */*) PG_CONFIG=$(realpath -s "$PG_CONFIG") ;; esac
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The interpreter that sees the distribution's python3-* packages.
export PYTHON=${PYTHON:-/usr/bin/python3}

say() { printf '\n== %s\n' "$*"; }
die() {
    echo "error: $*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# PostgreSQL refuses to run as root.
as_server_user() {
    if [ "$(id -u)" = 0 ]; then
        setpriv --reuid=nobody --regid=nogroup --clear-groups env --chdir=/ "$@"
    else
        "$@"
    fi
}

# Installs those of the named packages that are missing. It asks for no upgrade, which could
# restart a server of the user's.
need_packages() {
    local package missing=()
    for package; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    say "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# cached INSTALL LIST prints a directory in the user's cache that the command "INSTALL DIRECTORY"
# has made. It runs that command once for each content of the file LIST.
cached() {
    local cache=${XDG_CACHE_HOME:-$HOME/.cache}/uuidx directory
    directory=$cache/$(sha256sum "$2" | cut -c1-16)
    mkdir -p "$cache"
    {
        flock 9
        if [ ! -f "$directory/complete" ]; then
            say "Installing the packages of $2"
            rm -rf "$directory"
            "$1" "$directory"
            touch "$directory/complete"
        fi
    } >&2 9>"$directory.lock"
    echo "$directory"
}

# Sets PG_CONFIG, by default to the distribution's newest installed or else its standard server,
# and installs what a build against it needs.
need_postgres() {
    local major
    need_packages make g++ libsodium-dev
    if [ -z "${PG_CONFIG:-}" ]; then
        major=$(compgen -G '/usr/lib/postgresql/*/bin/postgres' | cut -d/ -f5 | sort -n | tail -n 1) || {
            as_root apt-get update -qq
            major=$(apt-cache depends postgresql | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
        }
        PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config
    elif command -v "$PG_CONFIG" >/dev/null; then
        PG_CONFIG=$("$PG_CONFIG" --bindir)/pg_config
    fi
    if [[ $PG_CONFIG =~ ^/usr/lib/postgresql/([0-9]+)/ ]]; then
        major=${BASH_REMATCH[1]}
        [ "$major" -ge 15 ] || die "uuidx needs PostgreSQL 15 or later, not $major; set PG_CONFIG"
        need_packages "postgresql-$major" "postgresql-server-dev-$major"
    fi
    [ -x "$PG_CONFIG" ] || die "PG_CONFIG is $PG_CONFIG, which is not a program"
    export PG_CONFIG
    # A server from conda-forge keeps the compiler that built it in its bindir.
    PATH=$(dirname "$PG_CONFIG"):$PATH
}

# Makes $scratch, a directory that goes away with its server when the script ends.
make_scratch() {
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/uuidx.XXXXXX")
    chmod 755 "$scratch"
    trap 'stop_server; rm -rf "$scratch"' EXIT
}

# Makes a private copy of the PostgreSQL installation, without uuidx, under $scratch/install, and
# puts its programs first on PATH. A server finds its files relative to its own binary, so the copy
# is links but for the programs that look.
copy_installation() {
    local root=$scratch/install bindir dir
    bindir=$("$PG_CONFIG" --bindir)
    mkdir -p "$root$bindir"
    cp "$bindir"/{postgres,initdb,pg_ctl,pg_upgrade} "$root$bindir"
    for dir in "$bindir" "$("$PG_CONFIG" --pkglibdir)" "$("$PG_CONFIG" --sharedir)"; do
        mkdir -p "$root$dir"
        cp -rsn "$dir/." "$root$dir"
        # conda-forge's server has these paths built in instead, with room left to rewrite them.
        ROOT=$root DIR=$dir perl -0777 -pi -e \
            '$room = length $ENV{ROOT}; s/\Q$ENV{DIR}\E\0{$room}(?=\0)/$ENV{ROOT}$ENV{DIR}/g' \
            "$root$bindir/postgres"
    done
    find "$root" -name 'uuidx*' -type l -delete
    PATH=$root$bindir:$PATH
}

# Builds uuidx and installs it into such a copy.
stage() {
    say "Building for $("$PG_CONFIG" --version)"
    make -s -j"$(nproc)"
    copy_installation
    make -s install DESTDIR="$scratch/install"
}

# Starts the staged server on a socket that only this user can reach, and points libpq at it.
start_server() {
    local home=$scratch/server
    unset "${!PGDATA@}" "${!PGHOST@}" "${!PGSERVICE@}" PGOPTIONS PGTARGETSESSIONATTRS
    export PGHOST=$home PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
    mkdir -m 700 "$home"
    [ "$(id -u)" != 0 ] || chown nobody "$home"
    as_server_user initdb -D "$home/data" -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
    as_server_user pg_ctl start -s -D "$home/data" -l "$home/log" \
        -o "-k '$home' -c listen_addresses= -c fsync=off -c max_prepared_transactions=10" ||
        die "the server did not start: $(cat "$home/log")"
}

stop_server() {
    local pid_file=$scratch/server/data/postmaster.pid
    if [ -f "$pid_file" ]; then
        as_server_user "$("$PG_CONFIG" --bindir)/pg_ctl" stop -s -m immediate -D "${pid_file%/*}" || true
    fi
    rm -rf "$scratch/server"
}
