/* The model that every profile input is read into: tables of names, frames, stacks and events
 * that only grow, and samples that stream past and are not kept. Several inputs may be read
 * into one profile, and then equal things get equal numbers. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/intern.h"

#define PROFILE_STACK_LIMIT 65536 /* frames in one stack */

enum frame_flags {
    FRAME_KERNEL = 1,
    FRAME_UNRESOLVED = 2, /* stands for all unnamed code of its object: "[libfoo.so]" */
    FRAME_JIT = 4,
    FRAME_OBJECT_MISSING = 8, /* unresolved because no copy of the object was found */
    FRAME_OTHER_BUILD = 16,   /* unresolved because the copy found is not the recorded build */
};

/* A function in an object. Names are untrusted bytes, without NULs. */
struct profile_frame {
    uint32_t name;   /* text */
    uint32_t object; /* text: the path, "[kernel.kallsyms]", "[vdso]", or "" when not known */
    uint32_t flags;
};

struct profile_event {
    uint32_t name;      /* text, as perf spells it: "cycles:P", "cpu-clock" */
    uint64_t frequency; /* samples per second of CPU time; 0 for a fixed or unknown period */
    bool period_is_ns;  /* cpu-clock and task-clock */
};

struct profile_sample {
    int64_t time_ns; /* since the epoch if the input `has_wall_clock` */
    uint64_t period; /* the events that all `count` samples stand for; 0 when not known */
    uint64_t count;  /* 1, except from folded stacks */
    int32_t cpu;     /* this, pid and tid are -1 when not known */
    int32_t pid, tid;
    uint32_t comm; /* text */
    uint32_t event;
    uint32_t stack; /* has at least one frame */
};

/* What one input knows. The booleans are set before its first sample, the rest by its end. */
struct profile_facts {
    bool has_time, has_wall_clock, has_cpu, has_pid;
    uint64_t lost_samples;
    uint64_t throttles;
};

/* `{0}` is empty. */
struct profile {
    struct intern texts, frames, stacks;
    VEC(struct profile_event) events; /* in the order that the inputs declare them */
};

/* Takes an input's samples: in time order, unless the input itself is out of order. */
struct profile_consumer {
    void (*sample)(void *context, const struct profile_sample *sample);
    void *context;
};

static inline uint32_t profile_add_text(struct profile *profile, const char *text)
{
    return intern_add_text(&profile->texts, text);
}

static inline const char *profile_text(const struct profile *profile, uint32_t text)
{
    return intern_bytes(&profile->texts, text);
}

uint32_t profile_add_frame(struct profile *profile, const char *name, const char *object,
                           uint32_t flags);

/* The one frame for all unnamed code of an object. */
uint32_t profile_add_unresolved_frame(struct profile *profile, const char *object, uint32_t flags);

static inline const struct profile_frame *profile_frame(const struct profile *profile,
                                                        uint32_t frame)
{
    return intern_bytes(&profile->frames, frame);
}

/* Whether it is known to be kernel code or known not to be: folded stacks name no files, and seldom
 * mark the kernel. */
static inline bool profile_tells_privilege(const struct profile *profile,
                                           const struct profile_frame *frame)
{
    return (frame->flags & FRAME_KERNEL) || profile_text(profile, frame->object)[0] == '/';
}

/* A stack is its frames, leaf first. */
static inline uint32_t profile_add_stack(struct profile *profile, const uint32_t *frames,
                                         size_t depth)
{
    return intern_add(&profile->stacks, frames, depth * sizeof(*frames));
}

static inline const uint32_t *profile_stack(const struct profile *profile, uint32_t stack,
                                            size_t *depth)
{
    *depth = intern_length(&profile->stacks, stack) / sizeof(uint32_t);
    return intern_bytes(&profile->stacks, stack);
}

static inline uint32_t profile_leaf(const struct profile *profile, uint32_t stack)
{
    return *(const uint32_t *)intern_bytes(&profile->stacks, stack);
}

/* Events of one name share a number. `frequency` is that of the input read last. */
uint32_t profile_add_event(struct profile *profile, const char *name, uint64_t frequency);

void profile_free(struct profile *profile);
