#include "subtools/registry.h"

#include "subtools/cpustat/cpustat.h"
#include "subtools/perf/perf.h"
#include "subtools/perf_stat/perf_stat.h"
#include "subtools/turbostat.h"

/* Speed Select is first, so that the others measure its settings. perf is last, so that it does
 * not sample the others starting. */
/* clang-format off */
const struct subtool *const subtool_registry[] = {
    /* intel-speed-select */

    &turbostat_subtool,

    &cpustat_subtool,
    &perf_stat_subtool,

    /* trace-cmd */
    /* sysfs-trace */

    &perf_subtool,

    NULL,
};
/* clang-format on */
