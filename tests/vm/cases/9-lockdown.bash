# Last, since only a reboot lifts a lockdown.

locked_down() {
    mount -t securityfs none /sys/kernel/security
    echo confidentiality >/sys/kernel/security/lockdown
    local subtool mode
    for subtool in trace-cmd sysfs-trace; do
        for mode in --check --check=OFF; do
            run kerneltools-start --output-dir $subtool --subtools $subtool $mode
            assert_exit 1 "kernel lockdown forbids tracing" "boot without lockdown"
        done
    done
    assert_equal "$(tracing_mounts)" ""
}

check "kernel lockdown: start and --check name the cause and the remedy" locked_down
