/* Acts out a recording's records, given in time order: keeps its tasks and mappings up to date,
 * and hands each sample, named, to the consumer. */
#pragma once

#include "profile/stack_namer.h"
#include "profile/wall_clock.h"

/* A sample as it waits for its turn. Other records wait as they are in the file. */
struct replay_sample {
    struct perf_event_header header;
    uint64_t period;
    int32_t pid, tid, cpu;
    uint16_t event, length;
    uint64_t chain[]; /* as stack_namer_add() takes it */
};

struct perf_replay {
    const struct perf_header *header;
    struct profile_facts *facts;
    struct profile_consumer consumer;
    struct clock_hints hints;
    int64_t written_ns; /* when the file was last written; 0 when not known */
    struct wall_clock clock;
    struct tasks tasks;
    struct objects objects;
    struct stack_namer namer;
    VEC(uint32_t) profile_events;
    uint64_t samples;
};

/* Set the fields up to `written_ns` first, and zero the rest. */
void perf_replay_init(struct perf_replay *replay, struct profile *profile,
                      struct symbol_sources sources);

/* Whether records of this type, other than samples, are acted on. */
bool perf_replay_wants(uint32_t type);

/* `item` is a replay_sample, or another record as it is in the file. */
void perf_replay_record(struct perf_replay *replay, uint64_t time, const void *item);

/* Hands on the last samples, and declares the events that no sample has made known. */
void perf_replay_finish(struct perf_replay *replay);

void perf_replay_free(struct perf_replay *replay);
