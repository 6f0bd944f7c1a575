/* The sample filters that every view takes. */
#pragma once

#include "lib/options.h"
#include "profile/profile.h"
#include "runs/runs.h"

extern const struct option_group filter_option_group;

/* Reads a run's profile and passes on the samples that the options select, by every filter
 * but --event, whose default is only known at the end. NULL options select everything. A
 * filter that the input cannot answer, such as --cpu-list on folded stacks, is an error. */
enum status filter_read(const struct options *options, const struct run *run,
                        struct profile *profile, struct profile_facts *facts,
                        struct profile_consumer consumer);

/* Marks in `chosen` the events that --event selects, given the samples counted for each of the
 * profile's events. An unknown name is logged and STATUS_USAGE. */
enum status filter_choose_events(const struct options *options, const struct profile *profile,
                                 const uint64_t *samples_by_event, bool *chosen);

/* Whether a frame, as a leaf, is what --no-idle drops. */
bool filter_is_idle_frame(const struct profile *profile, uint32_t frame);
