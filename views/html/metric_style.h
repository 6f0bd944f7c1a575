/* How a metric type is shown. The unit follows from the end of its name, so a type that is not
 * listed here is drawn too. */
#pragma once

#include <stdbool.h>

struct metric_style {
    char *label; /* the caller frees it */
    const char *unit;
    double scale;           /* from the stored value to that unit */
    double lowest, highest; /* in that unit; no machine gives a reading outside them */
    const char *chart;      /* the title of a main chart that it goes in, or NULL */
    int rank;               /* lower comes first */
    bool featured;          /* its heat map is always shown */
};

struct metric_style metric_style_of(const char *type);
