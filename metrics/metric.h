/* Metrics as a stream: producers announce series and then their samples to a sink, which may
 * write crucible's files, print JSON or draw charts. */
#pragma once

#include <stdint.h>

struct metric_desc {
    const char *source;      /* "turbostat" */
    const char *type;        /* "cpu-busy-pct" */
    const char *class_name;  /* "percentage" */
    const char *aggregation; /* "avg" */
};

#define METRIC_NO_ID (-1)

/* What tells the series of a type apart. A system series has none of them. */
struct metric_names {
    int cpu, core, thread, die, node, package;
    const char *function, *cmd; /* valid UTF-8, or NULL */
};

#define METRIC_NO_NAMES                                                                            \
    ((struct metric_names){METRIC_NO_ID, METRIC_NO_ID, METRIC_NO_ID, METRIC_NO_ID, METRIC_NO_ID,   \
                           METRIC_NO_ID, NULL, NULL})

/* Embed this first in a sink's own struct. Calls come from one thread at a time. */
struct metric_sink {
    /* Announces a series, which will get at least one sample, and returns the sink's number
     * for it. The arguments are only lent. */
    uint32_t (*series)(struct metric_sink *sink, const struct metric_desc *desc,
                       const struct metric_names *names);

    /* Times are epoch milliseconds, both inclusive. A series' samples come in time order and
     * never overlap; values are finite. A stretch without a sample was not measured. */
    void (*sample)(struct metric_sink *sink, uint32_t series, int64_t begin, int64_t end,
                   double value);
};
