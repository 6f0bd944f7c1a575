#include "profile/stack_namer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ADDRESS_BITS 15
#define STACK_BITS 16
#define BATCH_SAMPLES 32
#define KERNEL_VERSIONS (UINT32_C(1) << 31) /* apart from those of processes */

/* These hold only the latest answers, so memory does not grow with the recording. It is addresses
 * that are kept, not whole chains: half of those are new, with each process and each leaf. */
struct stack_caches {
    struct named_address {
        uint64_t address;
        uint32_t version, frame;
    } addresses[1 << ADDRESS_BITS];
    /* One fetch from memory where the profile's table takes three. The hash is too long to
     * collide. */
    struct known_stack {
        uint64_t hash;
        uint32_t depth, stack;
    } stacks[1 << STACK_BITS];
};

struct waiting_sample {
    struct profile_sample sample;
    size_t first_frame, depth;
    uint64_t hash;
};

/* An address that the cache lacks, with its mapping as it was at the sample's time. */
struct waiting_address {
    uint64_t address, time;
    uint32_t version;
    struct mapping mapping; /* only a kernel address may have none, and then no object */
    size_t frame;           /* its place in `frames` */
    struct symbol_query query;
};

void stack_namer_map_kernel(struct stack_namer *namer, struct mapping mapping)
{
    address_space_map(&namer->kernel.space, mapping);
    namer->kernel.version++;
}

static struct named_address *cached_address(const struct stack_namer *namer, uint64_t address,
                                            uint64_t version)
{
    uint64_t hash = (address + (version << 40)) * UINT64_C(0x9e3779b97f4a7c15);
    return &namer->caches->addresses[hash >> (64 - ADDRESS_BITS)];
}

static struct known_stack *cached_stack(const struct stack_namer *namer, uint64_t hash)
{
    return &namer->caches->stacks[hash >> (64 - STACK_BITS)];
}

static uint32_t name_nowhere(struct stack_namer *namer)
{
    if (!namer->nowhere_plus_one)
        namer->nowhere_plus_one = profile_add_unresolved_frame(namer->objects->profile, "", 0) + 1;
    return namer->nowhere_plus_one - 1;
}

/* Fills in `frames` at `place`, now or when the batch is flushed. */
static inline void name_address(struct stack_namer *namer, const struct task_process *process,
                                uint64_t address, uint64_t time, size_t place)
{
    uint32_t version =
        process->version % KERNEL_VERSIONS | (process == &namer->kernel ? KERNEL_VERSIONS : 0);
    struct named_address *known = cached_address(namer, address, version);
    if (known->address != address || known->version != version) {
        const struct mapping *mapping = task_find_mapping(process, address);
        if (mapping || process == &namer->kernel) {
            VEC_PUSH(&namer->addresses, (struct waiting_address){
                                            .address = address,
                                            .version = version,
                                            .time = time,
                                            .mapping = mapping ? *mapping : (struct mapping){0},
                                            .frame = place,
                                        });
            return;
        }
        *known = (struct named_address){address, version, name_nowhere(namer)};
    }
    namer->frames.items[place] = known->frame;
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

static void name_waiting_addresses(struct stack_namer *namer)
{
    struct objects *objects = namer->objects;
    VEC_FOREACH (waiting, &namer->addresses) {
        waiting->query = objects_foresee(objects, &waiting->mapping, waiting->address);
        symbol_query_prefetch_index(waiting->query);
    }
    VEC_FOREACH (waiting, &namer->addresses)
        symbol_query_prefetch_symbols(waiting->query);
    VEC_FOREACH (waiting, &namer->addresses) {
        bool varies = false;
        uint32_t frame = waiting->version & KERNEL_VERSIONS
                             ? objects_name_kernel(objects, &waiting->mapping, waiting->address)
                             : objects_name_user(objects, &waiting->mapping, waiting->address,
                                                 waiting->time, &varies);
        namer->frames.items[waiting->frame] = frame;
        if (!varies)
            *cached_address(namer, waiting->address, waiting->version) =
                (struct named_address){waiting->address, waiting->version, frame};
    }
}

static bool is_known(const struct known_stack *known, const struct waiting_sample *waiting)
{
    return known->hash == waiting->hash && known->depth == waiting->depth;
}

static void number_waiting_stacks(struct stack_namer *namer)
{
    struct profile *profile = namer->objects->profile;
    const uint32_t *frames = namer->frames.items;
    VEC_FOREACH (waiting, &namer->samples) {
        waiting->hash =
            XXH3_64bits(frames + waiting->first_frame, waiting->depth * sizeof(*frames));
        __builtin_prefetch(cached_stack(namer, waiting->hash));
    }
    VEC_FOREACH (waiting, &namer->samples)
        if (!is_known(cached_stack(namer, waiting->hash), waiting))
            intern_prefetch(&profile->stacks, frames + waiting->first_frame,
                            waiting->depth * sizeof(*frames));
    VEC_FOREACH (waiting, &namer->samples) {
        struct known_stack *known = cached_stack(namer, waiting->hash);
        if (!is_known(known, waiting))
            *known = (struct known_stack){
                waiting->hash, waiting->depth,
                profile_add_stack(profile, frames + waiting->first_frame, waiting->depth)};
        waiting->sample.stack = known->stack;
    }
}

void stack_namer_flush(struct stack_namer *namer)
{
    name_waiting_addresses(namer);
    number_waiting_stacks(namer);
    VEC_FOREACH (waiting, &namer->samples)
        namer->consumer.sample(namer->consumer.context, &waiting->sample);
    namer->samples.count = namer->addresses.count = namer->frames.count = 0;
}

void stack_namer_add(struct stack_namer *namer, const struct profile_sample *sample,
                     const struct task_process *process, const uint64_t *chain, size_t length,
                     uint64_t time)
{
    if (!namer->caches)
        namer->caches = xcalloc(1, sizeof(*namer->caches));
    size_t first = namer->frames.count, place = first;
    VEC_RESERVE(&namer->frames, first + length);
    uint64_t context = 0;
    const struct task_process *owner = NULL;
    for (size_t i = 0; i < length; i++) {
        if (chain[i] >= PERF_CONTEXT_MAX && i != 1) {
            context = chain[i];
            owner = context == PERF_CONTEXT_USER     ? process
                    : context == PERF_CONTEXT_KERNEL ? &namer->kernel
                                                     : NULL;
        } else if (owner) {
            name_address(namer, owner, chain[i], time, place++);
        } else {
            namer->frames.items[place++] = name_foreign(namer->objects->profile, context);
        }
    }
    namer->frames.count = place;
    VEC_PUSH(&namer->samples, (struct waiting_sample){*sample, first, place - first, 0});
    if (namer->samples.count == BATCH_SAMPLES)
        stack_namer_flush(namer);
}

void stack_namer_free(struct stack_namer *namer)
{
    address_space_free(&namer->kernel.space);
    free(namer->caches);
    VEC_FREE(&namer->samples);
    VEC_FREE(&namer->addresses);
    VEC_FREE(&namer->frames);
}
