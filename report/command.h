/* kerneltools-report's command line. Its verbs are the views. */
#pragma once

#include "lib/options.h"

/* In the order of the verbs. */
enum view {
    VIEW_TOP,
    VIEW_FOLDED,
    VIEW_FLAMEGRAPH,
    VIEW_PPROF,
    VIEW_DIFF,
    VIEW_HTML,
};

extern const struct command report_command;

/* Finds the view that was asked for, and checks that the other arguments suit it. Logs and
 * returns false if not. */
bool report_command_view(const struct options *options, enum view *view);
