#!/usr/bin/env bats
# Start and stop need nothing but the kernel: no library, shell, perf, turbostat or xz.

load helpers/common
load helpers/counters

setup() {
    enter_scratch
    require_events
    require_plain_build "the executables are not static"
    ! ldd "$BIN/kerneltools-start" >/dev/null 2>&1 || skip "this build is not static"
    unshare --mount true 2>/dev/null || skip "mount namespaces are not allowed here"
}

# In a mount namespace of its own, so the mounts go with it.
record_in_empty_root() {
    local folder
    for folder in proc sys dev; do
        mount --rbind "/$folder" "root/$folder"
    done
    local options=(--output-dir /run --subtools "perf,turbostat,perf-stat" --perf-gen-local-report)
    trap 'chroot root /kerneltools-stop --output-dir /run 2>/dev/null' EXIT
    chroot root /kerneltools-start "${options[@]}"
    "$1" spin 800
    chroot root /kerneltools-stop "${options[@]}"
}

@test "the two executables alone, in an empty root, produce a named profile" {
    mkdir -p root/{proc,sys,dev}
    cp "$BIN"/kerneltools-{start,stop} root
    export -f record_in_empty_root
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount --propagation private bash -ec 'record_in_empty_root "$0"' "$LOAD"

    cd root/run
    assert_equal "$(jq -r '[.subtools[] | .status + " " + .backend] | unique[]' kerneltools-run.json)" \
        "ok builtin"
    grep -q spin_major perf-report.txt
    tar tf perf.data.tar.bz2 | grep -q counted_load
    kerneltools-report top --json --comm counted_load . >top.json
    assert_equal "$(jq -r '[.functions[:2][].name] | join(" ")' top.json)" "spin_major spin_minor"
    assert_equal "$(kerneltools-post-process --json | jq -r '[.[].desc.source] | unique | join(" ")')" \
        "cpustat perf-record perf-stat"
}
