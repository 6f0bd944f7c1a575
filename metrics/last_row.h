/* A last line without a line end was either pasted that way or cut. */
#pragma once

#include "metrics/rows.h"

/* True when the line has all the cells that its place after the rows of `block` calls for, and
 * the last of them cannot have lost a digit. */
bool last_row_is_whole(const struct row_source *source, const struct table *block);
