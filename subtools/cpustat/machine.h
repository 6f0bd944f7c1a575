/* Everything that cpustat measures, as an interval collector. */
#pragma once

/* The body of the spawned function. */
int machine_record(double interval_seconds);
