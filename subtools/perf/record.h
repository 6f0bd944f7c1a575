/* Running the external `perf record` until it is recording. */
#pragma once

#include "collect/subtool.h"

/* Why perf is not recording; `{0}` when it is. Nothing here logs it. */
struct record_fault {
    char *why;       /* the caller frees it */
    bool users_opts; /* perf works, but not with --record-opts */
};

/* Tries the recording for a moment, and changes nothing. */
struct record_fault record_try(struct subtool_run *run);

/* Launches perf, and returns once it is recording or is gone again. Sets the details. */
struct record_fault record_begin(struct subtool_run *run);

/* Makes perf write out what its buffers hold, which at a low rate can be minutes of samples that
 * its death would take along. False when there is no such perf. */
bool record_request_flush(void);
