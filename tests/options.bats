#!/usr/bin/env bats
load helpers/common

setup() {
    enter_scratch
}

# The options that start records for these arguments, as the given jq expression.
recorded() {
    kerneltools-start --output-dir run --subtools cpustat "${@:2}" 2>/dev/null
    kerneltools-stop --output-dir run 2>/dev/null
    jq -c ".options | $1" run/kerneltools-run.json
    rm -r run
}

@test "every executable has --help and --version" {
    for name in start stop run post-process report; do
        run -0 "kerneltools-$name" --help
        assert_contains "$output" "Usage: kerneltools-$name"
        run -0 "kerneltools-$name" --version
        [[ $output =~ ^kerneltools-$name\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    done
}

@test "a switch is bare or takes ON or OFF in either form and any case" {
    both='[."perf-archive", ."perf-gen-local-report"]'
    assert_equal "$(recorded "$both")" '[true,false]'
    assert_equal "$(recorded "$both" --perf-archive off --perf-gen-local-report)" '[false,true]'
    assert_equal "$(recorded "$both" --perf-archive=Off --perf-gen-local-report On)" '[false,true]'
}

@test "an option before one of ours, or last, is empty" {
    assert_equal "$(recorded '[."record-opts", .interval, ."core-power", ."base-freq"]' \
        --record-opts --interval 2 --core-power --base-freq)" '[null,2,"ON",null]'
    assert_equal "$(recorded '."record-opts"' --record-opts -g --record-opts '--call-graph=lbr -F 9')" \
        '"-g --call-graph=lbr -F 9"'
}

@test "an -opts value without a word is as good as none" {
    assert_equal "$(recorded '[."record-opts", ."turbostat-opts"]' \
        --record-opts $'\f' --turbostat-opts $'\\\n')" '[null,null]'
}

@test "every kind of white space separates the items of a list" {
    assert_equal "$(recorded '[."stat-events", ."cpu-list"]' \
        --stat-events $'cycles\t\vfaults\f' --cpu-list $'0\f1\v')" '[["cycles","faults"],"0-1"]'
}

@test "lists tolerate spaces and repeats" {
    assert_equal "$(recorded '[.subtools, ."cpu-list"]' --subtools ' cpustat , cpustat,' cpustat \
        --cpu-list '1, 0,0')" '[["cpustat"],"0-1"]'
}

@test "bad usage exits 2, touches nothing, and says what to give" {
    while IFS='|' read -r argument advice; do
        for name in start stop; do
            run -2 "kerneltools-$name" --output-dir run "$argument"
            assert_contains "$output" "$advice"
        done
    done <<'END'
--subtols=perf|did you mean --subtools?
--subtools=perf,turbostats|did you mean turbostat?
--subtools=speed-select|did you mean intel-speed-select?
--interval=0|give a number from 0.001
--interval=1,5|give a number
--perf-frequency=9.5|give a whole number
--perf-archive=maybe|neither ON nor OFF
--cpu-list=7-4|as in 2,4-7
--pid=init|not a process id
--base-freq=2.1|2.1GHz
--min-free-space=lots|256M
--record-opts=-e 'open|a quote is left open
stray|unexpected argument 'stray'
END
    assert_equal "$(ls -A)" ""
}
