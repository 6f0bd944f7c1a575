/* Reads one line below a header as a row. */
#pragma once

#include "metrics/faults.h"
#include "metrics/table.h"

struct row_source {
    struct layout *layout;
    const struct cell *cells;
    size_t count;
    size_t line;
    bool strict; /* rows end only where turbostat ends them */
};

/* Fills `row`, but for `first`, and a value for each of its columns. Cells that a cut or a lost
 * tab may have moved are left out. False when the line is no row. */
bool row_read(const struct row_source *source, struct row *row, double *values,
              struct faults *faults);
