# Downloads Debian packages without root and without touching the machine's package lists.

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Makes a work folder inside .deps/ the current one, and sets `deps`.
enter_download_folder() {
    deps=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.deps
    mkdir -p "$deps"
    download_folder=$(mktemp -d "$deps/download.XXXXXX")
    trap 'rm -rf "$download_folder"' EXIT
    cd "$download_folder" || exit
}

# use_own_lists ARCHITECTURE: later apt commands here see that architecture's packages.
use_own_lists() {
    mkdir -p lists/partial cache
    apt_options=(-o "APT::Architecture=$1" -o "APT::Architectures::=$1"
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o Dir::State::status=/dev/null
        -o "APT::Sandbox::User=$(id -un)")
    apt-get -qq "${apt_options[@]}" update 2>update.log ||
        die "cannot read the package lists: $(cat update.log)"
}

download() {
    apt-get -qq "${apt_options[@]}" download "$@" || die "cannot download $*"
}
