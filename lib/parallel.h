/* Runs independent jobs on several threads. */
#pragma once

#include <stddef.h>

/* How many CPUs this process may use; at least 1. */
unsigned parallel_cpus(void);

/* Calls job(0..count-1, context), starting them in that order, on at most `threads` threads
 * (0: parallel_cpus()) of which the caller is one, and returns when all are done. Jobs must
 * not wait for each other: fewer threads are used when no more can be had. */
void parallel_for(size_t count, unsigned threads, void (*job)(size_t index, void *context),
                  void *context);
