#include "metrics/recipes.h"

#include <strings.h>

#include "lib/text.h"

static const struct unit fraction = {"percentage", "avg", 0, -1, false, 0};

/* perf has two names for some events. */
static const struct event_ratio {
    const char *type;
    const struct unit *unit;
    const char *above[2], *below[2];
} event_ratios[] = {
    {"ipc", &unit_level, {"instructions"}, {"cycles", "cpu-cycles"}},
    {"cache-miss-rate", &fraction, {"cache-misses"}, {"cache-references"}},
    {"branch-miss-rate", &fraction, {"branch-misses"}, {"branches", "branch-instructions"}},
    {"frontend-stall-rate",
     &fraction,
     {"stalled-cycles-frontend", "idle-cycles-frontend"},
     {"cycles", "cpu-cycles"}},
    {"backend-stall-rate",
     &fraction,
     {"stalled-cycles-backend", "idle-cycles-backend"},
     {"cycles", "cpu-cycles"}},
};

/* The scope that the rows suggest: all of them have a CPU's cell, and only one in each package
 * has a package's. */
static enum scope scope_by_rows(const struct table *table, size_t column)
{
    bool in_every_row = true, once_per_package = true;
    const struct row *holder = NULL;
    VEC_FOREACH (row, &table->rows) {
        if (row->summary)
            continue;
        if (column >= row->count) {
            in_every_row = false;
            continue;
        }
        if (holder && holder->ids.package == row->ids.package &&
            (holder->ids.core != row->ids.core || row->ids.core < 0))
            once_per_package = false;
        holder = row;
    }
    return in_every_row ? SCOPE_CPU : once_per_package ? SCOPE_PACKAGE : SCOPE_CORE;
}

/* Columns come in order of scope, so its neighbours bound it. */
static enum scope find_scope(const struct table *table, size_t at)
{
    const struct layout *layout = table->layout;
    const struct column *columns = layout->columns.items;
    if (columns[at].scope != SCOPE_UNKNOWN)
        return columns[at].scope;
    bool core_power = columns[at].known;
    enum scope least = core_power ? SCOPE_CORE : SCOPE_CPU, most = SCOPE_PACKAGE;
    for (size_t i = 0; i < layout->columns.count; i++) {
        if (i < at && columns[i].scope > least)
            least = columns[i].scope;
        if (i > at && columns[i].scope != SCOPE_UNKNOWN && columns[i].scope < most)
            most = columns[i].scope;
        /* Only AMD's, which is per core, comes before the package's. */
        if (i > at && core_power && columns[i].system_type)
            return SCOPE_CORE;
    }
    enum scope scope = scope_by_rows(table, at);
    return scope < least ? least : scope > most ? most : scope;
}

static enum scope nameable_scope(const struct layout *layout, enum scope scope)
{
    bool by_cpu = layout_has(layout, ROLE_CPU);
    bool nameable = scope == SCOPE_CPU    ? by_cpu
                    : scope == SCOPE_CORE ? by_cpu || layout_has(layout, ROLE_CORE)
                                          : layout->id_count > 0;
    return nameable ? scope : SCOPE_SYSTEM;
}

bool recipes_name_matches(const char *name, const struct column *column)
{
    if (strcasecmp(name, column->name) == 0)
        return true;
    if (column->role != ROLE_VALUE)
        return false;
    struct column named = column_describe(xstrdup(name), DIALECT_TURBOSTAT);
    bool same = (named.known && named.type && text_equal(named.type, column->type)) ||
                text_equal(name, column->type) ||
                (column->system_type && text_equal(name, column->system_type));
    column_free(&named);
    return same;
}

static bool is_wanted(const struct column *column, const struct recipe_options *options)
{
    if (!options->columns || !options->columns->count)
        return true;
    for (size_t i = 0; i < options->columns->count; i++)
        if (recipes_name_matches(options->columns->items[i], column))
            return true;
    return false;
}

static void add_frequency_ratio(struct recipes *recipes, struct recipe busy_frequency,
                                const char *type, double reference)
{
    busy_frequency.type = type;
    busy_frequency.divisor = reference;
    if (reference > 0)
        VEC_PUSH(&recipes->list, busy_frequency);
}

/* For "cycles" or "cpu_core/cycles/", the length of the PMU's part; -1 for another event. */
static int match_event(const char *column, const char *const names[2])
{
    const char *slash = strchr(column, '/');
    const char *event = slash ? slash + 1 : column;
    for (int i = 0; i < 2 && names[i]; i++)
        if (text_starts_with(event, names[i]) &&
            text_equal(event + strlen(names[i]), slash ? "/" : ""))
            return (int)(event - column);
    return -1;
}

/* A hybrid machine has the pair once for each kind of core, and a CPU counts only one. */
static void add_event_ratio(struct recipes *recipes, const struct layout *layout,
                            const struct event_ratio *ratio)
{
    const struct column *columns = layout->columns.items;
    for (size_t above = 0; above < layout->columns.count; above++) {
        int pmu = match_event(columns[above].name, ratio->above);
        for (size_t below = 0; pmu >= 0 && below < layout->columns.count; below++) {
            if (match_event(columns[below].name, ratio->below) != pmu ||
                strncmp(columns[above].name, columns[below].name, (size_t)pmu) != 0)
                continue;
            VEC_PUSH(&recipes->list,
                     (struct recipe){ratio->type, NULL, ratio->unit,
                                     nameable_scope(layout, SCOPE_CPU), above, below, 0});
            break;
        }
    }
}

struct recipes recipes_for(const struct table *table, const struct recipe_options *options)
{
    const struct layout *layout = table->layout;
    struct recipes recipes = {0};
    for (size_t i = 0; i < layout->columns.count; i++) {
        const struct column *column = &layout->columns.items[i];
        if (column->role != ROLE_VALUE || !is_wanted(column, options))
            continue;
        enum scope scope = nameable_scope(layout, find_scope(table, i));
        struct recipe recipe = {
            column->type, column->system_type, column->unit, scope, i, NO_COLUMN, 0};
        VEC_PUSH(&recipes.list, recipe);
        if (text_equal(column->type, "cpu-busy-freq-mhz")) {
            add_frequency_ratio(&recipes, recipe, "cpu-base-freq-ratio", options->base_mhz);
            add_frequency_ratio(&recipes, recipe, "cpu-turbo-freq-ratio", options->turbo_mhz);
        }
    }
    for (size_t i = 0; options->dialect == DIALECT_PERF_STAT && i < ARRAY_LEN(event_ratios); i++)
        add_event_ratio(&recipes, layout, &event_ratios[i]);
    return recipes;
}
