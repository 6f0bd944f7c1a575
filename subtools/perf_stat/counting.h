/* Counts the selected events, as an interval collector. */
#pragma once

#include "subtools/perf_stat/selection.h"

/* What a counter gained in one interval. */
struct count {
    double events;
    double wanted_ns;  /* for how long it should have counted */
    double running_ns; /* and for how long it did: less, when it had to share the hardware */
};

/* The events there would have been with the hardware to itself; CELL_FAILED if it never ran. */
double count_scaled(struct count count);

/* The body of the spawned function. */
int counting_record(const struct selection *selection, double interval_seconds);
