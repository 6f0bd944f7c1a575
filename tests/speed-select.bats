#!/usr/bin/env bats
# intel-speed-select, against a stand-in: no test has had the hardware.

load helpers/common
load helpers/tracer

put() { # FILE VALUE
    echo "$2" >"$KERNELTOOLS_SYSROOT/$1"
}

# Two packages at level 3, with classes and cpufreq limits that are nobody's defaults.
setup() {
    enter_scratch
    export KERNELTOOLS_SYSROOT=$BATS_TEST_TMPDIR/machine
    PATH=$FIXTURES/speed-select:$PATH
    local cpus=sys/devices/system/cpu n name
    mkdir -p "$KERNELTOOLS_SYSROOT"/{run,sst,"$cpus"/cpu{0..3}/cpufreq}
    put $cpus/online 0-3
    for n in 0 1 2 3; do
        put "$cpus/cpu$n/cpufreq/scaling_min_freq" "1${n}00000"
        put "$cpus/cpu$n/cpufreq/scaling_max_freq" 3500000
        put "sst/cpu$n" $((n % 3))
        put "sst/0.class$n" "0 0 0 max"
        put "sst/1.class$n" "$n 2 1${n}00 3000"
    done
    put sst/0.class1 "0 0 0 0"
    for n in 0 1; do
        put "sst/$n.level" 3
        put "sst/$n.priority" proportional
        for name in base-freq turbo-freq core-power; do put "sst/$n.$name" disabled; done
    done
    FOUND=$(machine_state)
}

teardown() {
    local manifest
    for manifest in kerneltools-run.json */kerneltools-run.json; do
        ! grep -qs '"supervisor"' "$manifest" || kerneltools-stop --output-dir "$(dirname "$manifest")" || true
    done
}

machine_state() (
    cd "$KERNELTOOLS_SYSROOT" && grep -r '' sst sys run | sort
)

assert_as_found() {
    diff <(echo "$FOUND") <(machine_state) || fail "the machine is not as it was"
}

features() { # FEATURE...: their states on both packages
    local name
    for name; do cat "$KERNELTOOLS_SYSROOT"/sst/{0,1}."$name"; done | xargs
}

start() {
    run kerneltools-start --subtools intel-speed-select "$@" 3>&-
}

stop() {
    run kerneltools-stop "$@"
}

# Keeps every step but the many that run the program, and one in twelve of those.
thin_out() {
    awk '!/^forked:/ || ++forked % 12 == 0'
}

refute_changes() {
    ! grep -E ' (enable|disable)|core-power (config|assoc)' "$KERNELTOOLS_SYSROOT/calls" ||
        fail "something was changed"
}

@test "it saves the current level's settings and the perf-profile files, and changes nothing unasked" {
    start --base-freq 2.1GHz --core-power
    assert_exit 0
    stop
    assert_exit 0
    assert_equal "$(xargs <settings.txt)" \
        "speed-select-base-freq:disabled speed-select-core-power:disabled speed-select-turbo-freq:disabled"
    assert_contains "$(<perf-profile_info.txt)" perf-profile-level-3
    assert_contains "$(<perf-profile_get-config-current-level.txt)" get-config-current_level:3
    local name
    for name in get-lock-status get-config-{levels,version,enabled}; do
        assert_contains "$(<"perf-profile_$name.txt")" "$name:1"
    done
    refute_changes
}

@test "each feature is enabled for the run; stop puts back features, classes and cpufreq limits" {
    local name
    for name in base-freq turbo-freq core-power; do
        start --output-dir $name --$name enable
        assert_exit 0
        assert_equal "$(features $name)" "enabled enabled"
        assert_contains "$(<$name/settings.txt)" "$name:disabled"
        assert_contains "$(<$name/perf-profile_info.txt)" "$name:enabled"
        stop --output-dir $name
        assert_exit 0
        assert_as_found
    done
}

@test "features that were on, on one package only, are disabled for the run and come back" {
    put sst/1.base-freq enabled
    put sst/1.turbo-freq enabled
    put sst/1.core-power enabled
    put sst/1.priority ordered
    FOUND=$(machine_state)
    start --core-power disable --base-freq disable --turbo-freq disable
    assert_exit 0
    assert_equal "$(features base-freq turbo-freq core-power | tr ' ' '\n' | sort -u)" disabled
    stop
    assert_exit 0
    assert_as_found
}

@test "one option does not undo another" {
    start --base-freq enable --turbo-freq disable --core-power enable
    assert_exit 0
    assert_equal "$(features base-freq core-power priority)" "enabled enabled enabled enabled ordered ordered"
}

@test "settings are applied before the other subtools start, whatever the order given" {
    mkdir tools
    printf '#!/bin/sh\ncat %s > seen\nexit 1\n' "$KERNELTOOLS_SYSROOT/sst/1.base-freq" >tools/turbostat
    chmod +x tools/turbostat
    PATH=$PWD/tools:$PATH start --subtools turbostat,intel-speed-select --backend external --base-freq enable
    assert_equal "$(<seen)" enabled
}

@test "--speed-select-restore OFF, at start or at stop, leaves the change" {
    start --output-dir a --base-freq enable --speed-select-restore OFF
    stop --output-dir a
    assert_exit 0
    start --output-dir b --turbo-freq enable
    stop --output-dir b --speed-select-restore OFF
    assert_exit 0
    assert_equal "$(features base-freq turbo-freq)" "enabled enabled enabled enabled"
}

@test "a change that fails, is not confirmed or does not read back is an error, and is undone" {
    local fault
    for fault in "refuses:enable:failed(error -5)" "silent:did not succeed" \
        "lies:package-1:die-0 still reads as disabled"; do
        SST_FAULT=${fault%%:*} start --output-dir "${fault%%:*}" --base-freq enable --speed-select-restore OFF
        assert_exit 1 "${fault#*:}"
        assert_as_found
    done
}

@test "turbo-freq fails if its classes could not be set" {
    SST_FAULT=classes-fail start --turbo-freq enable
    assert_exit 1 "enable:failed(error -1)"
    assert_as_found
}

@test "a power domain with neither CPUs nor the feature does not fail the change" {
    SST_FAULT=io-die start --base-freq enable
    assert_exit 0
    assert_equal "$(subtool_field intel-speed-select '.details.during[2] | [.domain, .["base-freq"]] | join(" ")')" \
        "package-1:die-IO:powerdomain-3 unsupported"
    SST_FAULT=io-die stop
    assert_exit 0
    assert_as_found
}

# Puts on PATH a program that knows only base-freq, and prints each KEY and VALUE by this format.
use_terse_program() { # PRINTF_FORMAT
    mkdir -p terse
    cat >terse/intel-speed-select <<'EOF'
#!/bin/sh
state=$KERNELTOOLS_SYSROOT/sst/0.base-freq
case $1/$2 in
perf-profile/info) printf "$SST_FORMAT" speed-select-base-freq "$(cat "$state")" ;;
base-freq/*)
    [ "$SST_FAULT" = lies ] || echo "$2d" >"$state"
    printf "$SST_FORMAT" "$2" success
    ;;
esac >&2
EOF
    chmod +x terse/intel-speed-select
    export PATH=$PWD/terse:$PATH SST_FORMAT=$1
}

@test "results count as JSON or without headings, and are read back though no level is told" {
    local format
    for format in '%s:%s\n' '{"package-0:die-0:cpu-0": {"level": {"cpu-count": "2", "%s": "%s"}}}'; do
        use_terse_program "$format"
        SST_FAULT=lies start --output-dir "lies${#format}" --base-freq enable
        assert_exit 1 "still reads as disabled"
        start --output-dir "sound${#format}" --base-freq enable
        assert_exit 0
        assert_equal "$(features base-freq)" "enabled disabled"
        stop --output-dir "sound${#format}"
        assert_exit 0
        assert_as_found
    done
}

@test "options that contradict each other fail with the tool's reason" {
    start --turbo-freq enable --core-power disable
    assert_exit 1 "turbo-freq feature is still enabled"
    assert_as_found
}

@test "a restore that does not take is reported, and the next stop tries again" {
    start --base-freq enable
    SST_FAULT=lies stop
    assert_exit 3 "cannot put back package-1:die-0 base-freq (was disabled)"
    stop
    assert_exit 0
    assert_as_found
}

@test "without the feature, or without root, start and --check say so and change nothing" {
    local mode
    for mode in --check --check=OFF; do
        SST_FAULT=no-driver start $mode --base-freq enable
        assert_exit 1 "Speed Select is not available on this machine" "drivers are not loaded"
        SST_FAULT=not-root start $mode --base-freq enable
        assert_exit 1 "Must run as root" "use sudo"
    done
    refute_changes
    assert_as_found
}

@test "a missing program is named, and the other subtools go on" {
    PATH=${PATH#*:}
    ! PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin command -v intel-speed-select || skip "the real one is installed"
    KERNELTOOLS_SYSROOT='' start --subtools intel-speed-select,cpustat
    assert_exit 3 "intel-speed-select is not installed" "cpustat: recording"
}

@test "a feature that the CPU lacks cannot be enabled, and needs no disabling" {
    put sst/0.turbo-freq unsupported
    put sst/1.turbo-freq unsupported
    start --output-dir a --base-freq enable --turbo-freq enable
    assert_exit 1 "turbo-freq is unsupported"
    start --output-dir b --turbo-freq disable
    assert_exit 0
    refute_changes
}

@test "on Cascade Lake N, where base-freq is only cpufreq limits, those are put back" {
    export SST_FAULT=cascade-lake
    local n
    for n in 0 1; do
        put sst/$n.level 0
        put sst/$n.base-freq enabled
        put sst/$n.turbo-freq unsupported
    done
    FOUND=$(machine_state)
    start --base-freq disable
    assert_exit 0
    assert_contains "$(machine_state)" cpu3/cpufreq/scaling_min_freq:800000
    stop
    assert_exit 0
    assert_as_found
}

@test "a second run may record the settings, but not change them" {
    start --output-dir first --base-freq enable
    start --output-dir second --base-freq disable
    assert_exit 1 "Speed Select is in use by the run in $PWD/first"
    start --output-dir third
    assert_exit 0
    stop --output-dir third
    assert_equal "$(features base-freq)" "enabled enabled"
    stop --output-dir first
    assert_as_found
}

@test "--check changes nothing, and --max-duration restores without a stop" {
    start --check --base-freq enable
    assert_exit 0 "would work"
    refute_changes
    start --base-freq enable --max-duration 0.1
    wait_until grep -q 'step restored' kerneltools-start-stderrout.txt
    assert_contains "$(<perf-profile_info.txt)" base-freq:enabled
    assert_as_found
}

@test "start or stop is killed at each step: the next stop restores the settings" {
    start --output-dir sound --base-freq enable
    stop --output-dir sound
    local step
    assert_contains "$(steps_in sound/kerneltools-start-stderrout.txt)" journalled:speed-select-settings
    for step in $(steps_in sound/kerneltools-start-stderrout.txt | thin_out); do
        echo "start killed at $step"
        KERNELTOOLS_KILL_AT=$step start --output-dir "start-$step" --base-freq enable
        stop --output-dir "start-$step"
        assert_as_found
    done
    for step in $(steps_in sound/kerneltools-stop-stderrout.txt | thin_out); do
        echo "stop killed at $step"
        start --output-dir "stop-$step" --base-freq enable
        KERNELTOOLS_KILL_AT=$step stop --output-dir "stop-$step"
        assert_exit 137
        stop --output-dir "stop-$step"
        assert_exit 0
        assert_as_found
    done
}
