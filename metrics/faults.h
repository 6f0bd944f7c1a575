/* What is wrong with one log, told without flooding the terminal. */
#pragma once

#include <stdbool.h>

#include "lib/alloc.h"

struct faults {
    const char *name; /* the log's, for messages */
    bool quiet;
    bool lost; /* data was left out, so the conversion is partial */
    size_t count;
};

/* Data at that line was left out. */
PRINTF_LIKE(3, 4) void faults_loss(struct faults *faults, size_t line, const char *format, ...);

/* Something was assumed, at that line or (for 0) in the whole log. */
PRINTF_LIKE(3, 4) void faults_note(struct faults *faults, size_t line, const char *format, ...);

/* Says how many were not shown. */
void faults_finish(const struct faults *faults);
