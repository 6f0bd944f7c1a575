#include "profile/stack_namer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ADDRESS_BITS 14
#define CHAIN_BITS 15
#define KERNEL_VERSIONS (UINT64_C(1) << 63) /* apart from those of processes */
#define SCATTER UINT64_C(0x9e3779b97f4a7c15)

/* These hold only the latest answers, so memory does not grow with the recording. */
struct stack_caches {
    struct named_address {
        uint64_t address, version;
        uint32_t frame;
    } addresses[1 << ADDRESS_BITS];
    /* Chains that differ only in where they are within their leaf function are one stack. They
     * are told apart by a hash that is too long to collide. */
    struct named_chain {
        uint64_t hash;
        uint32_t leaf, stack;
    } chains[1 << CHAIN_BITS];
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

static inline uint32_t name_address(struct stack_namer *namer, const struct task_process *process,
                             uint64_t address, uint64_t time, bool *varies)
{
    uint64_t version = process->version | (process == &namer->kernel ? KERNEL_VERSIONS : 0);
    uint64_t hash = (address + (version << 40)) * SCATTER;
    struct named_address *known = &namer->caches->addresses[hash >> (64 - ADDRESS_BITS)];
    if (known->address == address && known->version == version)
        return known->frame;
    uint32_t frame = look_up(namer, process, address, time, varies);
    if (!*varies)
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

static inline uint32_t name_frame(struct stack_namer *namer, const struct task_process *process,
                           uint64_t context, uint64_t address, uint64_t time, bool *varies)
{
    if (context != PERF_CONTEXT_KERNEL && context != PERF_CONTEXT_USER)
        return name_foreign(namer->objects->profile, context);
    return name_address(namer, context == PERF_CONTEXT_USER ? process : &namer->kernel, address,
                        time, varies);
}

uint32_t stack_namer_name(struct stack_namer *namer, const struct task_process *process,
                          const uint64_t *chain, size_t length, uint64_t time)
{
    if (!namer->caches)
        namer->caches = xcalloc(1, sizeof(*namer->caches));
    bool varies = false;
    uint64_t context = chain[0];
    uint32_t leaf = name_frame(namer, process, context, chain[1], time, &varies);
    uint64_t hash = XXH3_64bits(chain + 2, (length - 2) * sizeof(*chain)) +
                    (process->version + (namer->kernel.version << 40)) * SCATTER;
    struct named_chain *known = &namer->caches->chains[(hash + leaf) * SCATTER >> (64 - CHAIN_BITS)];
    if (known->hash == hash && known->leaf == leaf)
        return known->stack;

    VEC_RESERVE(&namer->frames, length);
    uint32_t *frames = namer->frames.items;
    size_t depth = 0;
    frames[depth++] = leaf;
    for (size_t i = 2; i < length; i++) {
        if (chain[i] >= PERF_CONTEXT_MAX)
            context = chain[i];
        else
            frames[depth++] = name_frame(namer, process, context, chain[i], time, &varies);
    }
    uint32_t stack = profile_add_stack(namer->objects->profile, frames, depth);
    if (!varies)
        *known = (struct named_chain){hash, leaf, stack};
    return stack;
}

void stack_namer_free(struct stack_namer *namer)
{
    address_space_free(&namer->kernel.space);
    free(namer->caches);
    VEC_FREE(&namer->frames);
}
