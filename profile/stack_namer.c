#include "profile/stack_namer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ADDRESS_BITS 13
#define STACK_BITS 15
#define KERNEL_VERSIONS (UINT64_C(1) << 63) /* apart from those of processes */

/* These hold only the latest answers, so memory does not grow with the recording. It is addresses
 * that are kept, not whole chains: half of those are new, with each process and each leaf. */
struct stack_caches {
    struct named_address {
        uint64_t address, version;
        uint32_t frame;
    } addresses[1 << ADDRESS_BITS];
    /* One fetch from memory where the profile's table takes three. The hash is too long to
     * collide. */
    struct known_stack {
        uint64_t hash;
        uint32_t depth, stack;
    } stacks[1 << STACK_BITS];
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
    if (!namer->nowhere_plus_one)
        namer->nowhere_plus_one = profile_add_unresolved_frame(namer->objects->profile, "", 0) + 1;
    return namer->nowhere_plus_one - 1;
}

static inline uint32_t name_address(struct stack_namer *namer, const struct task_process *process,
                                    uint64_t address, uint64_t time)
{
    uint64_t version = process->version | (process == &namer->kernel ? KERNEL_VERSIONS : 0);
    uint64_t hash = (address + (version << 40)) * UINT64_C(0x9e3779b97f4a7c15);
    struct named_address *known = &namer->caches->addresses[hash >> (64 - ADDRESS_BITS)];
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

static uint32_t add_stack(struct stack_namer *namer, const uint32_t *frames, size_t depth)
{
    uint64_t hash = XXH3_64bits(frames, depth * sizeof(*frames));
    struct known_stack *known = &namer->caches->stacks[hash >> (64 - STACK_BITS)];
    if (known->hash != hash || known->depth != depth)
        *known = (struct known_stack){hash, depth,
                                      profile_add_stack(namer->objects->profile, frames, depth)};
    return known->stack;
}

uint32_t stack_namer_name(struct stack_namer *namer, const struct task_process *process,
                          const uint64_t *chain, size_t length, uint64_t time)
{
    if (!namer->caches)
        namer->caches = xcalloc(1, sizeof(*namer->caches));
    VEC_RESERVE(&namer->frames, length);
    uint32_t *frames = namer->frames.items;
    size_t depth = 0;
    uint64_t context = 0;
    const struct task_process *owner = NULL;
    for (size_t i = 0; i < length; i++) {
        if (chain[i] >= PERF_CONTEXT_MAX && i != 1) {
            context = chain[i];
            owner = context == PERF_CONTEXT_USER     ? process
                    : context == PERF_CONTEXT_KERNEL ? &namer->kernel
                                                     : NULL;
        } else {
            frames[depth++] = owner ? name_address(namer, owner, chain[i], time)
                                    : name_foreign(namer->objects->profile, context);
        }
    }
    return add_stack(namer, frames, depth);
}

void stack_namer_free(struct stack_namer *namer)
{
    address_space_free(&namer->kernel.space);
    free(namer->caches);
    VEC_FREE(&namer->frames);
}
