#!/usr/bin/env bats
# qemu-user has no perf_event_open, so sampling and counters cannot run here.
load ../helpers/common

setup() {
    require_program qemu-aarch64
    enter_scratch
}

teardown() {
    [[ ! -e kerneltools-run.json ]] || kerneltools-stop || true
}

on_arm() {
    qemu-aarch64 -L /usr/aarch64-linux-gnu "$ROOT/build/aarch64/bin/kerneltools-$1" "${@:2}"
}

@test "start and stop are static executables for aarch64" {
    for name in start stop; do
        headers=$(readelf -hl "$ROOT/build/aarch64/bin/kerneltools-$name")
        assert_contains "$headers" AArch64
        refute_contains "$headers" INTERP
    done
}

@test "usage errors and roles are refused" {
    run -2 on_arm start --subtools turbostats
    run -4 on_arm start --role client
    run -1 on_arm stop
}

@test "cpustat records, and both architectures convert its log alike" {
    on_arm start --backend builtin --interval 0.2
    sleep 0.7
    on_arm stop
    assert_equal "$(jq -c '[.host.arch, .subtools[0].status]' kerneltools-run.json)" '["aarch64","ok"]'
    kerneltools-post-process --json >native.json
    assert_contains "$(cat native.json)" cpu-busy-pct
    on_arm post-process --json | cmp - native.json
}

@test "a sampler that cannot run says why, and the other subtool goes on" {
    run -3 on_arm start --subtools perf,cpustat --backend builtin
    run -3 on_arm stop
    assert_equal "$(jq -c '[.subtools[] | {(.name): .status}] | add' kerneltools-run.json)" \
        '{"cpustat":"ok","perf":"failed"}'
}
