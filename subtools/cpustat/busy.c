#include "subtools/cpustat/busy.h"

#include <math.h>

static double clamp(double value, double lowest, double highest)
{
    return fmin(fmax(value, lowest), highest);
}

bool busy_meter_update(struct busy_meter *meter, struct cpu_ticks ticks, double time,
                       struct busy_shares *shares)
{
    double busy = (double)(ticks.busy - meter->ticks.busy);
    double idle = (double)(ticks.idle - meter->ticks.idle);
    double steal = (double)(ticks.steal - meter->ticks.steal);
    double elapsed = time - meter->time;

    /* Idle and I/O wait are rounded apart, so their sum may slip back by a step. */
    if (!meter->started || busy < 0 || idle < -1 || steal < 0) {
        *meter = (struct busy_meter){.started = true, .ticks = ticks, .time = time};
        return false;
    }
    double counted = busy + fmax(idle, 0) + steal;
    if (counted == 0 || elapsed <= 0)
        return false;

    /* Time stolen while the CPU was waking up is in both idle and steal, hence the leeway. */
    double owed = meter->owed + elapsed - idle - steal;
    double reported = clamp(elapsed * busy / counted, owed - 1, owed + 1 + steal);
    if (meter->ticks.ran > 0)
        reported = fmax(reported, ticks.ran - meter->ticks.ran - steal);
    shares->steal = clamp(steal / elapsed, 0, 1);
    shares->busy = clamp(reported / elapsed, 0, 1 - shares->steal);

    meter->owed = clamp(owed - shares->busy * elapsed, -1, 1);
    meter->ticks = ticks;
    meter->time = time;
    return true;
}
