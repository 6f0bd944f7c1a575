/* Turns a sample's raw call chain into a stack of the profile. */
#pragma once

#include "profile/objects.h"
#include "profile/tasks.h"

/* Set `objects` and zero the rest. */
struct stack_namer {
    struct objects *objects;
    struct task_process kernel;
    struct stack_caches *caches;
    uint32_t nowhere_plus_one; /* the frame of addresses outside all mappings */
    VEC(uint32_t) frames;
};

void stack_namer_map_kernel(struct stack_namer *namer, struct mapping mapping);

/* `chain` is leaf first. It starts with a PERF_CONTEXT mark and an address. */
uint32_t stack_namer_name(struct stack_namer *namer, const struct task_process *process,
                          const uint64_t *chain, size_t length, uint64_t time);

void stack_namer_free(struct stack_namer *namer);
