/* Records for what was there before sampling began, which the kernel will not announce. */
#pragma once

#include "subtools/counters/rings.h"

/* The kernel's text and its modules. Nothing where their addresses are hidden. */
void existing_kernel_describe(record_handler *handle, void *context);

/* The target's threads and executable mappings, with build ids where the files can be read. */
void existing_processes_describe(const struct target *target, record_handler *handle,
                                 void *context);
