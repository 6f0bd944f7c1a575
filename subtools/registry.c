#include "subtools/registry.h"

#include "subtools/cpustat/cpustat.h"
#include "subtools/perf/perf.h"
#include "subtools/perf_stat/perf_stat.h"
#include "subtools/speed_select/speed_select.h"
#include "subtools/tracing/tracing.h"
#include "subtools/turbostat/turbostat.h"

/* Speed Select is first, so that the others measure its settings. perf is last, so that it does
 * not sample the others starting. */
/* clang-format off */
const struct subtool *const subtool_registry[] = {
    &speed_select_subtool,

    &turbostat_subtool,

    &cpustat_subtool,
    &perf_stat_subtool,

    &trace_cmd_subtool,
    &sysfs_trace_subtool,

    &perf_subtool,

    NULL,
};
/* clang-format on */
