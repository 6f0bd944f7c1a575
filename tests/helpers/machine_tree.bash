# Writes the /proc and /sys of other machines below $TREE, for KERNELTOOLS_SYSROOT.
# CPUs are numbered as Linux does on x86: every core's first thread, then every second one.
# shellcheck disable=SC2034 # variables are for the callers

CPUS=sys/devices/system/cpu

put() { # PATH VALUE [PATH VALUE]...
    while (($#)); do
        [[ -d $TREE/${1%/*} ]] || mkdir -p "$TREE/${1%/*}"
        echo "$2" >"$TREE/$1"
        shift 2
    done
}

# Keeps the arrays `ticks` ("USER IDLE STEAL") and `interrupts`, by CPU, for write_proc.
make_machine() { # FOLDER PACKAGES CORES_EACH THREADS_EACH [VENDOR]
    TREE=$1
    local all_cores=$(($2 * $3)) count=$(($2 * $3 * $4)) cpu core siblings folders=()
    ticks=() interrupts=()
    for ((cpu = 0; cpu < count; cpu++)); do
        folders+=("$TREE/$CPUS/cpu$cpu/"{topology,"node$((cpu % all_cores / $3))"})
    done
    mkdir -p "${folders[@]}"
    for ((cpu = 0; cpu < count; cpu++)); do
        core=$((cpu % all_cores))
        siblings=$core
        (($4 == 1)) || siblings+=,$((core + all_cores))
        put "$CPUS/cpu$cpu/topology/physical_package_id" $((core / $3)) \
            "$CPUS/cpu$cpu/topology/core_id" $((core % $3)) \
            "$CPUS/cpu$cpu/topology/thread_siblings_list" "$siblings"
        ticks[cpu]="1000 1000 0"
        interrupts[cpu]=1000
    done
    put "$CPUS/online" "0-$((count - 1))" "$CPUS/present" "0-$((count - 1))" \
        proc/cpuinfo $'processor\t: 0\nvendor_id\t: '"${5:-GenuineIntel}"
    write_proc
}

write_proc() {
    local cpu user idle steal
    {
        echo "cpu  1 2 3 4 5 6 7 8 0 0"
        for cpu in "${!ticks[@]}"; do
            user=${ticks[cpu]%% *} steal=${ticks[cpu]##* } idle=${ticks[cpu]#* }
            echo "cpu$cpu $user 5 5 ${idle% *} 5 5 5 $steal $((user / 2)) 0"
        done
        echo "intr 12345 0 0"
    } >"$TREE/proc/stat"
    {
        printf '     %s\n' "$(printf 'CPU%-8d' "${!interrupts[@]}")"
        printf ' 24:%s  IO-APIC   5-edge  %d\n' "$(printf ' %10d' "${!interrupts[@]}")" "$RANDOM"
        printf 'LOC:%s  Local timer interrupts\n' "$(printf ' %10d' "${interrupts[@]}")"
        printf 'ERR: %10d\n' "$RANDOM"
    } >"$TREE/proc/interrupts"
}

add_idle_states() { # NAME...
    local cpu state folders=()
    for cpu in "${!ticks[@]}"; do
        for ((state = 0; state < $#; state++)); do
            folders+=("$CPUS/cpu$cpu/cpuidle/state$state")
        done
    done
    mkdir -p "${folders[@]/#/$TREE/}"
    for state in "${folders[@]}"; do
        put "$state/name" "${*:${state##*state}+1:1}" "$state/usage" 100 "$state/time" 100
    done
}

add_cpu_file() { # NAME VALUE
    local cpu folders=()
    for cpu in "${!ticks[@]}"; do folders+=("$TREE/$CPUS/cpu$cpu/${1%/*}"); done
    mkdir -p "${folders[@]}"
    for cpu in "${!ticks[@]}"; do put "$CPUS/cpu$cpu/$1" "$2"; done
}

add_power_zone() { # ZONE NAME MICROJOULES
    local zone=sys/class/powercap/$1
    put "$zone/name" "$2" "$zone/energy_uj" "$3" "$zone/max_energy_range_uj" 262143328850
}

add_hwmon() { # NUMBER DRIVER DEVICE [LABEL MILLIDEGREES]...
    local folder=sys/class/hwmon/hwmon$1 input=1
    put "$folder/name" "$2" "sys/devices/$3/uevent" ""
    ln -s "../../../devices/$3" "$TREE/$folder/device"
    shift 3
    for (( ; $#; input++)); do
        put "$folder/temp${input}_label" "$1" "$folder/temp${input}_input" "$2"
        shift 2
    done
}

# The first two CPUs of this machine as the two kinds of core of a hybrid one. Both PMUs are
# really the software one, so their events can be opened.
make_hybrid_machine() { # FOLDER
    make_machine "$1" 1 2 1
    local pmu cpu=0
    for pmu in sys/bus/event_source/devices/cpu_{core,atom}; do
        put "$pmu/type" 1 "$pmu/cpus" $((cpu++)) "$pmu/format/event" config:0-7 \
            "$pmu/events/clock" event=0x0 "$pmu/events/faults" event=0x2
    done
}
