/* Outcomes. Their values are the executables' exit codes, and so never change. */
#pragma once

#include <stdbool.h>

enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,   /* bad usage; nothing was touched */
    STATUS_PARTIAL = 3, /* something failed or was lost; the rest is kept */
    STATUS_REFUSED = 4, /* this role does not collect */
};

/* The outcome of two steps of one job: failing outright outranks being partial. */
static inline enum status status_worse(enum status a, enum status b)
{
    return a == STATUS_OK || (a == STATUS_PARTIAL && b != STATUS_OK) ? b : a;
}

/* Whether a step left something to go on with. */
static inline bool status_has_result(enum status status)
{
    return status == STATUS_OK || status == STATUS_PARTIAL;
}
