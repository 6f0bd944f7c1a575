/* Without id columns nothing marks a summary row. The rows below one header are then either a
 * summary and its CPUs (--show without ids), or a summary for each interval (--Summary). */
#pragma once

#include "metrics/faults.h"
#include "metrics/table.h"

enum summary_rows {
    SUMMARY_UNDECIDED,
    SUMMARY_FIRST_ROW,
    SUMMARY_EVERY_ROW,
};

/* Judges by the rows below one header, and warns when it has to assume. */
enum summary_rows unmarked_summary_rows(const struct table *block, bool header_repeats,
                                        struct faults *faults);
