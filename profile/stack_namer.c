#include "profile/stack_namer.h"

/* Whole chains seldom repeat, since their leaves differ, but their addresses do. A table of fixed
 * size holds the latest, so memory does not grow with the recording. */
#define CACHE_BITS 15
#define KERNEL_VERSIONS (UINT64_C(1) << 63) /* apart from those of processes */

struct named_address {
    uint64_t address, version;
    uint32_t frame;
};

void stack_namer_map_kernel(struct stack_namer *namer, struct mapping mapping)
{
    address_space_map(&namer->kernel.space, mapping);
    namer->kernel.version++;
}

static uint32_t look_up(struct stack_namer *namer, const struct task_process *process,
                        uint64_t address, uint64_t time, bool *varies)
{
    const struct mapping *mapping = task_find_mapping(process, address);
    if (process == &namer->kernel)
        return objects_name_kernel(namer->objects, mapping, address);
    if (mapping)
        return objects_name_user(namer->objects, mapping, address, time, varies);
    return profile_add_unresolved_frame(namer->objects->profile, "", 0);
}

static uint32_t name_address(struct stack_namer *namer, const struct task_process *process,
                             uint64_t address, uint64_t time)
{
    uint64_t version = process->version | (process == &namer->kernel ? KERNEL_VERSIONS : 0);
    uint64_t hash = (address + (version << 40)) * UINT64_C(0x9e3779b97f4a7c15);
    struct named_address *known = &namer->cache[hash >> (64 - CACHE_BITS)];
    if (known->address == address && known->version == version)
        return known->frame;
    bool varies = false;
    uint32_t frame = look_up(namer, process, address, time, &varies);
    if (!varies)
        *known = (struct named_address){address, version, frame};
    return frame;
}

/* The symbols of a guest or a hypervisor are not ours to have. */
static uint32_t name_foreign(struct profile *profile, uint64_t context)
{
    switch (context) {
    case PERF_CONTEXT_HV:
        return profile_add_unresolved_frame(profile, "[hypervisor]", FRAME_KERNEL);
    case PERF_CONTEXT_GUEST_KERNEL:
        return profile_add_unresolved_frame(profile, "[guest.kernel]", FRAME_KERNEL);
    case PERF_CONTEXT_GUEST:
    case PERF_CONTEXT_GUEST_USER:
        return profile_add_unresolved_frame(profile, "[guest]", 0);
    default:
        return profile_add_unresolved_frame(profile, "", 0);
    }
}

uint32_t stack_namer_name(struct stack_namer *namer, const struct task_process *process,
                          const uint64_t *chain, size_t length, uint64_t time)
{
    if (!namer->cache)
        namer->cache = xcalloc(1u << CACHE_BITS, sizeof(*namer->cache));
    VEC_RESERVE(&namer->frames, length);
    struct profile *profile = namer->objects->profile;
    uint32_t *frames = namer->frames.items;
    size_t depth = 0;
    uint64_t context = 0;
    for (size_t i = 0; i < length; i++) {
        if (chain[i] >= PERF_CONTEXT_MAX)
            context = chain[i];
        else if (context == PERF_CONTEXT_KERNEL)
            frames[depth++] = name_address(namer, &namer->kernel, chain[i], time);
        else if (context == PERF_CONTEXT_USER)
            frames[depth++] = name_address(namer, process, chain[i], time);
        else
            frames[depth++] = name_foreign(profile, context);
    }
    return profile_add_stack(profile, frames, depth);
}

void stack_namer_free(struct stack_namer *namer)
{
    address_space_free(&namer->kernel.space);
    free(namer->cache);
    VEC_FREE(&namer->frames);
}
