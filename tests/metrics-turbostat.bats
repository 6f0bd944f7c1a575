#!/usr/bin/env bats
# What each kind of turbostat table means.
# shellcheck disable=SC2154 # bats sets stderr

load helpers/common
load helpers/metrics

setup() {
    enter_scratch
    CLEAN=$FIXTURES/metrics/one-socket.txt
}

@test "a one-socket log has per-CPU series, in package 0" {
    convert 0 "$CLEAN"
    assert_equal "$stderr" ""
    assert_values cpu-busy-pct system "0.5 0.25 0.25"
    assert_values cpu-busy-pct cpu=0 "1 0.5 0.5"
    assert_names cpu-busy-freq-mhz "cpu=0,core=0,package=0 cpu=1,core=0,package=0"
    assert_names cpu-c6-pct "core=0,package=0"
    assert_names package-temp-celsius "package=0"
    assert_times cpu-busy-pct cpu=1 "1-10000 10001-20000 20001-22000"
}

@test "idle CPUs keep their series" {
    convert 0 "$CLEAN"
    assert_values cpu-busy-pct cpu=1 "0 0 0"
    assert_values irq-sec cpu=1 "0 0 0"
}

@test "only three types have a system series beside finer ones" {
    convert 0 "$CLEAN"
    assert_equal "$(jq -r '[.[] | select(.names == {}) | .desc.type] | join(" ")' metrics.json)" \
        "cpu-freq-avg-mhz cpu-busy-pct package-power-watt"
    assert_values package-power-watt any "40.5 30.5 20.5"
    assert_values socket-power-watt any "40.25 30.25 20.25"
}

@test "percentages are exact fractions and counts are rates over their own interval" {
    convert 0 "$CLEAN"
    assert_contains "$output" ",0.1263]"
    assert_values irq-sec cpu=0 "100 50 250"
}

@test "every documented column has its type, class, aggregation and scope" {
    local name type class aggregation scope header=(Package Core CPU) summary=(- - -) row=(1 2 3)
    local expected=()
    while read -r name type class aggregation scope; do
        header+=("$name") summary+=(1) row+=(1)
        expected+=("$type $class $aggregation $scope")
    done <<'END'
Avg_MHz cpu-freq-avg-mhz throughput avg cpu
Busy% cpu-busy-pct percentage avg cpu
Bzy_MHz cpu-busy-freq-mhz throughput avg cpu
TSC_MHz tsc-freq-mhz throughput avg cpu
IPC ipc throughput avg cpu
IRQ irq-sec throughput sum cpu
NMI nmi-sec throughput sum cpu
SMI smi-sec throughput avg cpu
LLCMRPS llc-references-sec throughput sum cpu
LLC%hit llc-hit-pct percentage avg cpu
C1 c1-sec throughput sum cpu
C1- c1-too-deep-sec throughput sum cpu
C1+ c1-too-shallow-sec throughput sum cpu
haltpoll haltpoll-sec throughput sum cpu
POLL% poll-pct percentage avg cpu
C1% c1-pct percentage avg cpu
C1ACPI% c1acpi-pct percentage avg cpu
haltpoll% haltpoll-pct percentage avg cpu
CPU%c1 cpu-c1-pct percentage avg cpu
CPU%c6 cpu-c6-pct percentage avg core
Mod%c6 mod-c6-pct percentage avg core
CoreTmp core-temp-celsius count max core
CoreThr core-throttle-count count max core
PkgTmp package-temp-celsius count max package
GFX%rc6 gfx-rc6-pct percentage avg package
Pkg%pc6 package-pc6-pct percentage avg package
Pk%pc10 package-pc10-pct percentage avg package
PkgWatt socket-power-watt throughput sum package
CorWatt core-power-watt throughput sum package
GFXWatt gfx-power-watt throughput sum package
RAMWatt ram-power-watt throughput sum package
PKG_% package-throttle-pct percentage avg package
UMHz3.0 uncore-3-0-freq-mhz throughput avg package
END
    printf '%s\n' "${header[*]} SysWatt" "${summary[*]} 9" "${row[*]}" | write_log
    convert 0 log
    assert_equal "$(jq -r '.[] | select(.names != {}) | [.desc.type, .desc.class,
        .desc["default-aggregation"], (.names | keys_unsorted[0])] | join(" ")' metrics.json)" \
        "$(printf '%s\n' "${expected[@]}")"
    assert_values system-power-watt system 9
    assert_values llc-references-sec cpu=3 1000000
}

@test "old names, gigahertz, blank summary ids and a length after the table" {
    cat >log <<'END'
pk cor CPU    %c0  GHz  TSC SMI    %c1    %c6 CTMP   %pc6  Pkg_W
             0.30 1.35 2.70   0   0.10  99.60   31  80.00  12.00
 0   0   0   0.50 1.21 2.70   4   0.15  99.35   31  80.00   7.00
 0   0   2   0.10 1.50 2.70   4   0.05
 1   0   1   0.30 1.35 2.70   4   0.10  99.60   29  70.00   5.00
2.000000 sec
END
    convert 0 log
    assert_values cpu-busy-pct system 0.003
    assert_values package-power-watt system 12
    assert_values cpu-busy-freq-mhz cpu=0 1210
    assert_values package-pc6-pct package=1 0.7
    assert_values smi-sec cpu=2 2
}

@test "the first versions: other id names, and a package's cells in every row" {
    local core
    for core in core cr; do
        write_log <<END
$core CPU %c0 %c3 %pc3
 0.04 1.50 95.07
0 0 0.04 1.00 95.07
0 2 0.02 1.00 95.07
1 1 0.06 2.00 95.07
END
        convert 0 log
        assert_values cpu-busy-pct system 0.0004
        assert_values cpu-c3-pct any "0.01 0.02"
        assert_names package-pc3-pct package=0
    done
    write_log <<<$'pkg core CPU %c0 %pc3\n 1.00 3.00\n0 0 0 1.00 2.00\n0 1 1 1.00 2.00\n1 0 2 1.00 4.00'
    convert 0 log
    assert_values package-pc3-pct any "0.02 0.04"
}

@test "a register's column has a name of two words" {
    cat >log <<'END'
cor CPU    %c0  count 0x034           MSR 0x199    %c1    %c3
          1.00            7  0x0000000000000000   2.00   3.00
  0   0   1.00            7  0x0000000000001000   2.50   3.00
  0   1   1.00            0  0x0000000000000010   1.50
END
    convert 0 log
    assert_values count-0x034 any "7 0"
    assert_values msr-0x199 any "4096 16"
    assert_values cpu-c1-pct any "0.025 0.015"
    assert_values cpu-c3-pct any 0.03
}

@test "joules become watts, over the time column where there is one" {
    write_log <<<$'CPU Pkg_J RAM_J time\n- 100.00 8.00 4.00\n0 100.00 8.00 4.00'
    convert 0 log
    assert_values package-power-watt system 25
    assert_values ram-power-watt package=0 2
}

@test "core power is per core on AMD and per package on Intel, with or without PkgWatt" {
    write_log <<<$'Core CPU CorWatt PkgWatt\n- - 3.00 9.00\n0 0 1.00 9.00\n0 2\n1 1 2.00'
    convert 0 log
    assert_names core-power-watt "core=0,package=0 core=1,package=0"
    write_log <<<$'Core CPU CorWatt\n- - 3.00\n0 0 1.00\n1 1 2.00'
    convert 0 log
    assert_values core-power-watt core=1 2
    write_log <<<$'Core CPU CorWatt\n- - 3.00\n0 0 3.00\n1 1'
    convert 0 log
    assert_names core-power-watt "package=0"
}

@test "core ids may be hexadecimal and repeat across packages and nodes" {
    write_log <<'END'
Package Die Node Module Core CPU Busy% CoreTmp
- - - - - - 2.00 43
0 0 0 0x0 0x10 7 1.00 41
0 1 1 0x2 0x10 3 2.00 42
1 0 0 0x0 0x10 5 3.00 43
END
    convert 0 log
    assert_names core-temp-celsius "core=16,die=0,node=0,package=0 core=16,die=1,node=1,package=0 core=16,die=0,node=0,package=1"
}

@test "cores and packages stay apart when --show left out their ids" {
    write_log <<<$'CPU CoreTmp PkgWatt\n- 52 30.00\n0 50 10.00\n1 51\n2 52 20.00'
    convert 0 log
    assert_names core-temp-celsius "cpu=0,package=0 cpu=1,package=0 cpu=2,package=1"
    assert_values socket-power-watt package=1 20
    assert_contains "$stderr" "no Package column"
}

@test "a column without finer rows comes from the summary" {
    write_log <<<$'Core CPU IRQ RAMWatt\n- - 50 4.00\n1 5 10'
    convert 0 log
    assert_values ram-power-watt system 4
    assert_names irq-sec "cpu=5,core=1,package=0"
}

@test "added counters get their finest scope, and raw ones are hexadecimal" {
    write_log <<'END'
Core CPU Busy% ipc raw My.Core CoreTmp pkg% PkgTmp
- - 1.00 3 0000000000000007 6 50 5.00 60
0 0 1.00 1 0000000000000010 5 50 5.00 60
0 2 1.00 2 000000000000001f
1 1 1.00 0 0x20 7 50
END
    convert 0 log
    assert_values raw any "16 31 32"
    assert_names my-core "core=0,package=0 core=1,package=0"
    assert_names pkg-pct "package=0"
    write_log <<<$'CPU ipc IPC\n- 7 1.50\n0 7 1.50'
    convert 0 log
    assert_values ipc any 1.5
    assert_values ipc-2 any 7
}

@test "what is no finite number is a gap, and absurd numbers are kept" {
    local cell
    for cell in nan -nan inf '(neg)' '**.**' '123**' '********' 0x10 1e999; do
        write_log <<END
CPU Busy% PkgWatt
- 1.00 2.00
0 $cell 2.00
CPU Busy% PkgWatt
- 1.00 2.00
0 100.02 17915272542606792704.00
END
        convert 0 --start-time 1700000000 log
        assert_values cpu-busy-pct cpu=0 1.0002
        assert_times cpu-busy-pct cpu=0 5001-10000
        assert_equal "$(series socket-power-watt any '.samples[1][2] > 1.79e19')" true
    done
}

@test "padding that begins in mid-run changes nothing, and new columns are read" {
    printf 'CPU\tIRQ\n-\t5\n0\t5\nCPU\t     IRQ\n-\t10000000\n0\t10000000\nCPU\tSMI\tIRQ\n-\t5\t15\n0\t5\t15\n' >log
    convert 0 log
    assert_values irq-sec any "1 2000000 3"
    assert_values smi-sec any 1
}

@test "without ids: --Summary rows are intervals, with or without repeated headers" {
    write_log <<<$'Busy% IRQ\n10.00 5\n20.00 50\n30.00 10'
    convert 0 log
    assert_values cpu-busy-pct system "0.1 0.2 0.3"
    write_log <<<$'Busy%\n10.00\n20.00\n30.00\nBusy%\n40.00\n50.00\n60.00'
    convert 0 log
    assert_values cpu-busy-pct system "0.1 0.2 0.3 0.4 0.5 0.6"
    assert_contains "$stderr" "assumed that every row is the summary"
}

@test "without ids: the summaries of a steady load are not taken for its CPUs" {
    write_log <<<$'Busy% Bzy_MHz PkgTmp\n99.70 4000 70\n99.80 4001 70\n99.60 3999 69'
    convert 0 log
    assert_values package-temp-celsius system "70 70 69"
}

@test "without ids: a summary above its CPUs is told by sums, ragged rows or times" {
    write_log <<<$'Busy% IRQ\n20.00 30\n10.00 10\n30.00 20\nBusy% IRQ\n50.00 10\n50.00 5\n50.00 5'
    convert 0 log
    assert_values cpu-busy-pct any "0.2 0.5"
    assert_contains "$stderr" "assumed that the first row below each header"
    write_log <<<$'PkgTmp PkgWatt\n50 12.34\n50 12.34'
    convert 0 log
    assert_values package-power-watt any 12.34
    write_log <<<$'Busy% PkgWatt\n20.00 9.00\n70.00 9.00\n30.00'
    convert 0 log
    assert_values cpu-busy-pct any 0.2
    write_log <<<$'Time_Of_Day_Seconds Busy%\n1700000005.2 5.00\n1700000005.1 1.00\n1700000005.2 2.00'
    convert 0 log
    assert_values cpu-busy-pct any 0.05
    refute_contains "$stderr" "marks the summary"
}

@test "tables whose headers or summaries were filtered out still make intervals" {
    awk '!/^usec/ || !seen++' "$CLEAN" >log
    convert 0 log
    assert_values cpu-busy-pct cpu=0 "1 0.5 0.5"
    grep -v $'\t-\t' log >rows
    convert 0 rows
    assert_values cpu-busy-pct any "1 0.5 0.5 0 0 0"
}

@test "logs give the same result however they were saved or pasted" {
    convert 0 "$CLEAN"
    local clean=$output filter
    # shellcheck disable=SC2016 # the commands are run by bash -c
    for filter in "sed 's/\$/\r/'" "tr '\n' '\r'" "tail -n +4 | sed '1s/^/\xef\xbb\xbf/'" \
        "sed 's/^/    /'" "sed 's/^/\t/'" "sed 's/^/> > /'" "sed 's/^/# /'" expand "sed G" "cat -n" \
        "sed 's/\t/\xc2\xa0 /g'" "iconv -t UTF-16" "sed 's/\$/ \t/'" \
        "sed 's/^/Nov 14 22:13:20 host turbostat[7]: /'" "sed 's/Busy%/\x1b[1m&\x1b[m/'" \
        "sed '1i CPU power\n\$ turbostat --show CPU Busy%'" \
        "sed '5a turbostat: cpu3 jitter 26083 8533\ncpu0 MPERF 0!\n8 * 100.0 = 800.0 MHz'" \
        "head -c -1" "sed '12s/^/^C/'" xz gzip zstd bzip2; do
        bash -c "$filter" <"$CLEAN" >log
        convert 0 log || fail "with: $filter"
        [[ $output == "$clean" ]] || fail "differs with: $filter"
    done
}

@test "a row with extra cells costs its table the core and package columns" {
    sed '9s/$/\t7.00/' "$CLEAN" >log
    convert 3 log
    assert_contains "$stderr" "log: line 9: misaligned table"
    assert_values cpu-busy-pct cpu=0 "1 0.5 0.5"
    assert_values core-temp-celsius any "55 53"
    assert_times package-power-watt system "1-10000 20001-22000"
}

@test "a header that lost a tab keeps only the columns before it" {
    sed 's/Bzy_MHz\tIRQ/Bzy_MHzIRQ/' "$CLEAN" >log
    convert 3 log
    assert_equal "$(jq -r '[.[].desc.type] | unique | join(" ")' metrics.json)" \
        "cpu-busy-pct cpu-freq-avg-mhz"
}

@test "a row that lost a tab, or whose cells touch, keeps only what is sound" {
    local edit
    for edit in 's/2000\t500/2000500/' 's/0.00\t14.00/0.0014.00/' 's/\t500\t/********\t/'; do
        sed "10$edit" "$CLEAN" >log
        convert 3 log
        assert_contains "$stderr" "line 10:"
        assert_values cpu-busy-pct cpu=0 "1 0.5 0.5"
        assert_values cpu-busy-freq-mhz cpu=0 "3000 2000"
        assert_values core-temp-celsius any "55 53"
    done
}

@test "idle columns printed without tabs are left out, and a known swap on AMD is pointed out" {
    write_log <<<$'CPU C1C1E C1%C1E% CPU%c1\n- 1234 1.002.00 3.00\n0 1234 1.002.00 3.00'
    convert 3 log
    assert_equal "$(jq -r '.[].desc.type' metrics.json)" cpu-c1-pct
    write_log <<<$'Core CPU CorWatt mine PkgWatt\n- - 7 1.00 9.00\n0 0 7 1.00 9.00'
    convert 0 log
    assert_contains "$stderr" "CorWatt and the added counter mine"
}

@test "a log cut at any byte gives only right values, and no system series for its parts" {
    local size cut
    size=$(wc -c <"$CLEAN")
    kerneltools-post-process --json "$CLEAN" >whole.json
    for ((cut = size - 300; cut < size; cut += 3)); do
        head -c "$cut" "$CLEAN" >log
        kerneltools-post-process --json log 2>/dev/null || (($? == 3))
    done >cut.json
    jq -es --slurpfile whole whole.json '
        def samples: [.[] | {desc, names, sample: .samples[]}];
        length == 100 and (map(samples - ($whole[0] | samples)) | add) == []' cut.json
}

@test "a last row without a line end is kept only when it cannot have been cut" {
    local top=$'Core CPU Busy% IRQ CPU%c6 CoreTmp PkgWatt\n- - 1.00 9 1.00 50 9.00\n0 0 1.00 9 1.00 50 9.00'
    local last
    for last in '1 1 2.00 9 1.00 47' '1 1 2.00 9 1.00 101' '0 1 2.00 0' '0 1 2.00 9 '; do
        printf '%s\n%s' "$top" "$last" >log
        convert 0 log
        assert_values cpu-busy-pct cpu=1 0.02
    done
    for last in '1 1 2.00 9 1.00 10' '1 1 2.00 9 1.00' '1 1 2.00 0' '0 1 2.00 9' '0 1 2.00'; do
        printf '%s\n%s' "$top" "$last" >log
        convert 3 log
        assert_values cpu-busy-pct cpu=1 ""
    done
    printf 'Busy%% PkgWatt\n1.00 5.00\n2.00 9.00\n3.00 7.00' >log
    convert 0 log
    assert_values package-power-watt system "5 9 7"
    printf '\n4.00' >>log
    convert 3 log
    assert_values cpu-busy-pct system "0.01 0.02 0.03"
}

@test "cuts are reported with their line" {
    head -c -3 "$CLEAN" >log
    convert 3 log
    assert_contains "$stderr" "line 15: the last row has no line end"
    sed '14s/^/x/' "$CLEAN" >log
    convert 3 log
    assert_contains "$stderr" "line 14: this row does not fit its header"
    head -n 12 "$CLEAN" >log
    convert 3 log
    assert_contains "$stderr" "line 12: the table is cut"
    tail -n +6 "$CLEAN" >log
    convert 3 log
    assert_contains "$stderr" "line 1: rows without a header"
    assert_values cpu-busy-pct system "0.25 0.25"
}

@test "a cut compressed log keeps its first tables" {
    "$PROGRAMS/turbostat_log" 2 200 | xz | head -c 20000 >log
    convert 3 --columns Busy% log
    assert_contains "$stderr" "cut short"
    assert_between "$(series cpu-busy-pct system '.samples | length')" 20 199
}

@test "a file without a table is refused by name" {
    local lines
    for lines in 0 3 4; do
        head -n "$lines" "$CLEAN" >no-table.txt
        run -1 kerneltools-post-process no-table.txt
        assert_contains "$output" "no-table.txt: no turbostat table"
        [[ ! -e postprocess ]]
    done
}

@test "--columns converts only those, in any spelling, and names the missing" {
    convert 0 --columns '%Busy, pkgwatt,Nonesuch' "$CLEAN"
    assert_equal "$(jq -r '[.[].desc.type] | unique | join(" ")' metrics.json)" \
        "cpu-busy-pct package-power-watt socket-power-watt"
    assert_contains "$stderr" "names Nonesuch"
    convert 1 --columns Nonesuch "$CLEAN"
}

@test "past a limit comes a quick refusal, under a memory cap" {
    require_plain_build "they reserve more memory than the cap"
    refused() {
        run bash -c 'ulimit -v 400000; exec kerneltools-post-process --jobs 1 --metrics-only log'
        ((status == 1 || status == 3)) || fail "exit $status: $output"
        assert_contains "$output" "$1"
    }
    head -c 20M /dev/zero | tr '\0' 1 >log
    refused "longer than the limit"
    { printf CPU && printf '\tc%d' {1..2000} && printf '\n0\t1\n'; } >log
    refused "more than 1024 columns"
    { printf 'CPU\tIRQ\n' && printf '%d\t1\n' {0..20000}; } >log
    refused "more than 16384 CPUs"
    printf 'CPU\tc%d\n0\t1\n' {1..300} >log
    refused "more than 256 different headers"
    { printf CPU && printf '\tc%d' {1..1000} && printf '\n%d\tnan' {0..3000} && echo; } >log
    refused "more than 2000000 series"
}

@test "seeded properties: totals survive, series never overlap, decimals are exact" {
    "$UNIT/metric_properties"
}
