/* Which metrics the columns of one layout give, and at which scope. */
#pragma once

#include "lib/strlist.h"
#include "metrics/table.h"

#define NO_COLUMN SIZE_MAX

struct recipe {
    const char *type, *system_type; /* as in struct column */
    const struct unit *unit;
    enum scope scope; /* SCOPE_SYSTEM when the log's ids cannot tell its rows apart */
    size_t column;
    size_t divisor_column; /* or NO_COLUMN */
    double divisor;        /* or 0 */
};

struct recipes {
    VEC(struct recipe) list;
};

struct recipe_options {
    enum dialect dialect;
    const struct strlist *columns; /* only these; NULL or empty for all */
    double base_mhz, turbo_mhz;    /* references for the ratios, or 0 */
};

/* The table's ragged rows show the scope of columns that no name tells. */
struct recipes recipes_for(const struct table *table, const struct recipe_options *options);

/* Whether `name`, from --columns, means this column: in any spelling of it, or by its type. */
bool recipes_name_matches(const char *name, const struct column *column);
