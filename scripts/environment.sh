# Sourced by the other scripts, with $root set. Makes .venv and installs what is missing.

python="$root/.venv/bin/python"

# Each of Qt's system libraries, and the Debian package that has it.
qt_libraries="
libGL.so.1:libgl1 libEGL.so.1:libegl1 libglib-2.0.so.0:libglib2.0-0 libdbus-1.so.3:libdbus-1-3
libfontconfig.so.1:libfontconfig1 libfreetype.so.6:libfreetype6 libX11.so.6:libx11-6
libxkbcommon.so.0:libxkbcommon0 libX11-xcb.so.1:libx11-xcb1 libxcb.so.1:libxcb1
libxkbcommon-x11.so.0:libxkbcommon-x11-0 libxcb-cursor.so.0:libxcb-cursor0
libxcb-icccm.so.4:libxcb-icccm4 libxcb-image.so.0:libxcb-image0 libxcb-keysyms.so.1:libxcb-keysyms1
libxcb-randr.so.0:libxcb-randr0 libxcb-render.so.0:libxcb-render0 libxcb-shape.so.0:libxcb-shape0
libxcb-render-util.so.0:libxcb-render-util0 libxcb-shm.so.0:libxcb-shm0 libxcb-sync.so.1:libxcb-sync1
libxcb-util.so.1:libxcb-util1 libxcb-xfixes.so.0:libxcb-xfixes0 libxcb-xkb.so.1:libxcb-xkb1
libwayland-client.so.0:libwayland-client0 libwayland-cursor.so.0:libwayland-cursor0
"

say() {
    echo "mlstudio: $*" >&2
}

install_packages() {
    as_root=""
    [ "$(id -u)" = 0 ] || as_root="sudo"
    say "installing these system packages with ${as_root:+sudo }apt-get: $*"
    $as_root apt-get update -qq >&2 || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2 ||
        say "that failed. Ask an administrator to run: apt-get install $*"
}

install_qt_libraries() {
    known=$(/sbin/ldconfig -p)
    missing=""
    for entry in $qt_libraries; do
        case "$known" in *"${entry%%:*} "*) ;; *) missing="$missing ${entry#*:}" ;; esac
    done
    [ -n "$(find /usr/share/fonts -name '*.[ot]tf' -print -quit 2>/dev/null)" ] ||
        missing="$missing fonts-dejavu-core fonts-wqy-microhei"
    [ -z "$missing" ] || install_packages $missing
}

make_environment() {
    for base in "${PYTHON:-python3}" python3 python3.14 python3.13 python3.12 python3.11 python ""; do
        [ -n "$base" ] || { say "this needs Python 3.11 or newer."; exit 1; }
        "$base" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    if ! "$base" -c 'import ensurepip' 2>/dev/null && command -v apt-get >/dev/null; then
        install_packages "$("$base" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    fi
    say "making a Python environment in .venv"
    "$base" -m venv --clear "$root/.venv"
}

# prepare [EXTRA]: pip runs again only when pyproject.toml changes or the checkout moves.
prepare() {
    if command -v apt-get >/dev/null; then install_qt_libraries; fi
    stamp="$root/.venv/installed${1:+-$1}"
    wanted="$root $(cksum <"$root/pyproject.toml")"
    [ -x "$python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    "$python" -m pip --version >/dev/null 2>&1 || make_environment
    say "installing mlstudio and its Python packages"
    (cd "$root" && "$python" -m pip install --quiet --editable ".${1:+[$1]}" >&2)
    echo "$wanted" | tee "$stamp" >"$root/.venv/installed"
}
