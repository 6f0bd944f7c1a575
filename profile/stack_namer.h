/* Turns samples' raw call chains into stacks of the profile, and passes the samples on in order.
 * It works on a batch at a time: most of its cost is waiting for memory, and a batch's waits
 * overlap. */
#pragma once

#include "profile/objects.h"
#include "profile/tasks.h"

/* Set `objects` and `consumer`, and zero the rest. */
struct stack_namer {
    struct objects *objects;
    struct profile_consumer consumer;
    struct task_process kernel;
    struct stack_caches *caches;
    uint32_t nowhere_plus_one; /* the frame of addresses outside all mappings */
    VEC(struct waiting_sample) samples;
    VEC(struct waiting_address) addresses;
    VEC(uint32_t) frames; /* of all the waiting samples */
};

void stack_namer_map_kernel(struct stack_namer *namer, struct mapping mapping);

/* `sample` lacks only its stack. `chain` is leaf first, and starts with a PERF_CONTEXT mark and an
 * address. `time` is the recording's own. */
void stack_namer_add(struct stack_namer *namer, const struct profile_sample *sample,
                     const struct task_process *process, const uint64_t *chain, size_t length,
                     uint64_t time);

/* Passes on the samples that are still waiting. */
void stack_namer_flush(struct stack_namer *namer);

void stack_namer_free(struct stack_namer *namer);
