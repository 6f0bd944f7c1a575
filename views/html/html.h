/* The report page: one file that explains a run, compares two, or covers a fleet. */
#pragma once

#include "lib/options.h"
#include "lib/strlist.h"
#include "lib/writer.h"
#include "metrics/interval_logs.h"

struct html_request {
    const struct run *runs;
    size_t run_count;
    const struct run *baseline_runs;
    size_t baseline_count;
    /* What named each side on the command line; NULL for the runs' own names. */
    const struct strlist *paths, *baseline_paths;
    double min_change;                /* see compare_functions() */
    const struct options *filters;    /* holds filter_option_group; NULL for none */
    struct interval_log_options logs; /* `quiet` covers the profile's faults too */
    const char *title;                /* NULL for the default */
    struct strlist *findings;         /* if set, takes a line of text for each finding */
};

/* Commits the writer. STATUS_PARTIAL when some input could not be read; with a worse status the
 * writer is abandoned. */
enum status html_write(const struct html_request *request, struct writer *output);
