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
    const struct options *filters; /* holds filter_option_group; NULL for none */
    struct interval_log_options logs;
    const char *title;        /* NULL for the default */
    struct strlist *findings; /* if set, takes a line of text for each finding */
};

/* Leaves committing to the caller. */
enum status html_write(const struct html_request *request, struct writer *output);
