/* Prints the nanoseconds of CPU time that a process has used. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/clock.h"

int main(int argc, char **argv)
{
    clockid_t clock;
    if (argc != 2 || clock_getcpuclockid((pid_t)strtol(argv[1], NULL, 10), &clock) != 0) {
        fputs("usage: cpu_time PID, of a running process\n", stderr);
        return 2;
    }
    printf("%" PRId64 "\n", clock_ns(clock));
    return 0;
}
