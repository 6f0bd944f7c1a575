#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load helpers/common

setup() {
    require_program python3
    enter_scratch
}

teardown() {
    for manifest in kerneltools-run.json ONLINE/kerneltools-run.json; do
        [[ ! -e $manifest ]] || kerneltools-stop --output-dir "$(dirname $manifest)" || true
    done
}

orchestrate() {
    python3 "$ROOT/tests/helpers/orchestrate.py" "$@"
}

@test "the descriptors are valid against crucible's schemas" {
    schemas=$ROOT/../shared/crucible
    [[ -d $schemas ]] || skip "crucible's schemas are not beside the checkout"
    /usr/bin/python3 -c 'import jsonschema' || skip "python3-jsonschema is not installed"
    for name in rickshaw multiplex tool-metadata workshop; do
        /usr/bin/python3 -m jsonschema -i "$ROOT/$name.json" "$schemas/$name.schema.json"
    done
}

@test "the descriptors name our files, roles and subtools" {
    for path in $(jq -r '.controller."post-script", .collector."files-from-controller"[].src' \
        "$ROOT/rickshaw.json"); do
        [[ -x ${path/\%tool-dir%bin/$BIN} ]]
    done
    assert_equal "$(jq -c '[.collector.blacklist[] | select(."collector-types" == ["client", "server"])
        .endpoint] | sort' "$ROOT/rickshaw.json")" '["kube","osp","remotehosts"]'
    assert_equal "$(jq -c '[.collector.whitelist[]."collector-types"[]] | unique' "$ROOT/rickshaw.json")" \
        '["compute","master","profiler","worker"]'
    assert_contains "$(jq -r .validations.subtools.vals "$ROOT/multiplex.json")" \
        "($(jq -r '[.subtools[].name] | join("|")' "$ROOT/tool-metadata.json"))"
    jq -r '.requirements[].manual_info.commands[]' "$ROOT/workshop.json" | sh -n
}

@test "a run file without parameters starts and stops" {
    run -0 --separate-stderr orchestrate start
    assert_equal "$output" "kerneltools-start --subtools=turbostat --interval=10"
    orchestrate stop
    assert_equal "$(jq -c '[.subtools[] | .name, .status]' kerneltools-run.json)" '["turbostat","ok"]'
}

@test "ON becomes a bare flag, OFF is dropped only where that is the default, and values survive" {
    params=(subtools=cpustat interval=0.5 output-dir=ONLINE perf-gen-local-report=ON perf-archive=OFF
        core-power=OFF speed-select-restore=ON "record-opts=-e 'a b'" base-freq=2.1GHz
        "sysfs-trace-setup=echo X=ON" "sysfs-trace-setup=echo 'Y=OFF' >a" "cpu-list=0, 1")
    run -0 --separate-stderr orchestrate start "${params[@]}"
    assert_contains "$output" \
        "--output-dir=ONLINE --perf-gen-local-report --perf-archive=OFF --speed-select-restore '--record"
    orchestrate stop "${params[@]}"
    assert_equal "$(jq -c '.options | [."perf-gen-local-report", ."perf-archive", ."core-power",
        ."speed-select-restore", ."record-opts", ."sysfs-trace-setup", ."cpu-list", .interval]' \
        ONLINE/kerneltools-run.json)" \
        "[true,false,null,true,\"-e 'a b'\",[\"echo X=ON\",\"echo 'Y=OFF' >a\"],\"0-1\",0.5]"
}

@test "multiplex rejects what the executables would" {
    for param in subtools=perf,bogus interval=0 interval=10s perf-archive=ONLINE cpu-list=a \
        call-graph=fpx base-freq=fast check=ON; do
        run -1 orchestrate start "$param"
        assert_contains "$output" "multiplex rejects"
    done
}
