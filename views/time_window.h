/* Stretches of time: a run's phases, and what --begin, --end and --phase leave of a run. A
 * stretch includes its beginning and not its end, so neighbours share no sample. */
#pragma once

#include "lib/options.h"
#include "runs/runs.h"

struct phase {
    const char *name;         /* the manifest's; it may repeat */
    int64_t begin_ns, end_ns; /* since the epoch; INT64_MAX ends a phase that was left open */
};

/* In time order, without overlaps. */
typedef VEC(struct phase) phase_list;

/* Adds the manifest's sound phases, or only those called `name` if that is not NULL. */
void phases_read(const json_t *manifest, const char *name, phase_list *phases);

/* The phase that holds that instant, or NULL. */
const struct phase *phases_find(const phase_list *phases, int64_t time_ns);

struct time_window {
    int64_t begin_ns, end_ns;
    bool begin_is_relative, end_is_relative;
    bool needs_time, needs_wall_clock;
    phase_list phases; /* if there are any, only time inside them counts */
};

/* Whether the text is epoch milliseconds, ISO 8601 or +SECONDS. */
bool time_window_accepts(const char *text);

/* From options that hold filter_option_group, or NULL. An unknown phase, or an end before the
 * beginning, is logged and STATUS_USAGE. Free the window in every case. */
enum status time_window_init(struct time_window *window, const struct options *options,
                             const struct run *run);

/* Says what +SECONDS counts from. Call it before asking either question below. */
void time_window_anchor(struct time_window *window, int64_t first_sample_ns);

static inline bool time_window_has(const struct time_window *window, int64_t time_ns)
{
    return time_ns >= window->begin_ns && time_ns < window->end_ns &&
           (!window->phases.count || phases_find(&window->phases, time_ns));
}

/* How many nanoseconds of a stretch lie inside the window. */
int64_t time_window_overlap(const struct time_window *window, int64_t begin_ns, int64_t end_ns);
void time_window_free(struct time_window *window);
