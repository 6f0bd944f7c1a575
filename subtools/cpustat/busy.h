/* Busy and steal time from /proc/stat.
 *
 * That file has two witnesses. Idle time is measured exactly on a tickless kernel, but shown in
 * 10 ms steps, which are coarse for a short interval. User and system time are charged to
 * whatever a timer tick finds running, so they miss or inflate work that keeps step with the
 * tick. We take the ticks' share, but never let its running total stray by more than a step
 * from the time that was not idle.
 *
 * Some kernels measure idle time only while the tick is stopped, so both miss work between two
 * ticks. The scheduler's count of the time that tasks ran is then a floor, where there is one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In steps of USER_HZ. Waiting for I/O is idle. */
struct cpu_ticks {
    int64_t busy, idle, steal;
    double ran; /* the scheduler's count; 0 if unknown */
};

/* `{0}` has seen nothing. */
struct busy_meter {
    bool started;
    struct cpu_ticks ticks;
    double time;
    double owed; /* time that was not idle and has not been reported as busy; may be negative */
};

struct busy_shares {
    double busy, steal; /* from 0 to 1 */
};

/* Takes a reading made at `time`, in the same steps. False if there is nothing to tell yet. */
bool busy_meter_update(struct busy_meter *meter, struct cpu_ticks ticks, double time,
                       struct busy_shares *shares);
