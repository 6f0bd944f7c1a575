/* Aids for testing recovery; docs/recording.md describes their environment variables. To kill
 * at every step, take the lines that end in `step NAME` from the logs of a sound run. */
#pragma once

#include "lib/alloc.h"

/* Notes in the log that a step was reached, and dies by SIGKILL there if $KERNELTOOLS_KILL_AT
 * is its name, or NAME#N and this is the Nth time. */
PRINTF_LIKE(1, 2) void step_reached(const char *format, ...);

/* How long a signalled collector may go without progress: $KERNELTOOLS_DEADLINE_MS, or 10 s. */
int step_deadline_ms(void);
