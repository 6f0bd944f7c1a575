#include "subtools/sampler/header_features.h"

#include <perf/event.h>
#include <string.h>
#include <sys/utsname.h>

#include "lib/clock.h"
#include "lib/cpuset.h"
#include "lib/version.h"
#include "profile/build_id.h"

/* Sections must be added in this order. */
enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNTS = 7,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_CLOCK_RESOLUTION = 23,
    FEATURE_CLOCK_REFERENCE = 29,
};

#define NAME_ALIGNMENT 64

static struct strbuf *begin(struct header_features *features, enum feature feature)
{
    features->bits |= UINT64_C(1) << feature;
    VEC_PUSH(&features->starts, features->bodies.length);
    return &features->bodies;
}

static void put_u32(struct strbuf *body, uint32_t value)
{
    strbuf_append(body, &value, sizeof(value));
}

static void put_u64(struct strbuf *body, uint64_t value)
{
    strbuf_append(body, &value, sizeof(value));
}

static void put_string(struct strbuf *body, const char *text)
{
    size_t length = strlen(text), padded = (length / NAME_ALIGNMENT + 1) * NAME_ALIGNMENT;
    put_u32(body, padded);
    strbuf_puts(body, text);
    while (length++ < padded)
        strbuf_putc(body, '\0');
}

static void add_kernel_build_id(struct header_features *features)
{
    struct build_id id = build_id_of_running_kernel();
    if (id.size == 0)
        return;
    static const char name[NAME_ALIGNMENT] = "[kernel.kallsyms]";
    struct perf_record_header_build_id entry = {
        .header.misc = PERF_RECORD_MISC_KERNEL | PERF_RECORD_MISC_BUILD_ID_SIZE,
        .header.size = sizeof(entry) + sizeof(name),
        .pid = -1,
    };
    memcpy(entry.data, id.bytes, sizeof(entry.data));
    entry.size = id.size;
    struct strbuf *body = begin(features, FEATURE_BUILD_ID);
    strbuf_append(body, &entry, sizeof(entry));
    strbuf_append(body, name, sizeof(name));
}

static void add_machine(struct header_features *features)
{
    struct utsname system = {0};
    uname(&system);
    put_string(begin(features, FEATURE_HOSTNAME), system.nodename);
    put_string(begin(features, FEATURE_OS_RELEASE), system.release);
    put_string(begin(features, FEATURE_VERSION), "kerneltools " KERNELTOOLS_VERSION);
    put_string(begin(features, FEATURE_ARCH), system.machine);

    struct cpuset online, present;
    if (!cpuset_read(&online, "online") || !cpuset_read(&present, "present"))
        return;
    int highest = 0;
    CPUSET_FOREACH (cpu, &present)
        highest = cpu;
    struct strbuf *body = begin(features, FEATURE_CPU_COUNTS);
    put_u32(body, highest + 1);
    put_u32(body, cpuset_count(&online));
}

static void add_event(struct header_features *features, const struct perf_event_attr *attr,
                      const char *name)
{
    struct strbuf *body = begin(features, FEATURE_EVENT_NAMES);
    put_u32(body, 1);
    put_u32(body, FILE_ATTR_BYTES);
    strbuf_append(body, attr, FILE_ATTR_BYTES);
    put_u32(body, 1);
    put_string(body, name);
    put_u64(body, FILE_EVENT_ID);
}

static void add_clock(struct header_features *features)
{
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC, &resolution);
    put_u64(begin(features, FEATURE_CLOCK_RESOLUTION), resolution.tv_nsec);

    /* Of a few readings, the one least stretched by being preempted. */
    int64_t wall = 0, monotonic = 0, narrowest = INT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        int64_t before = clock_ns(CLOCK_MONOTONIC), now = clock_ns(CLOCK_REALTIME);
        int64_t width = clock_ns(CLOCK_MONOTONIC) - before;
        if (width < narrowest) {
            narrowest = width;
            wall = now;
            monotonic = before + width / 2;
        }
    }
    struct strbuf *body = begin(features, FEATURE_CLOCK_REFERENCE);
    put_u32(body, 1); /* the section's version */
    put_u32(body, CLOCK_MONOTONIC);
    put_u64(body, wall);
    put_u64(body, monotonic);
}

void header_features_gather(struct header_features *features, const struct perf_event_attr *attr,
                            const char *event_name)
{
    *features = (struct header_features){0};
    add_kernel_build_id(features);
    add_machine(features);
    add_event(features, attr, event_name);
    add_clock(features);
}

void header_features_append(const struct header_features *features, uint64_t offset,
                            struct strbuf *bytes)
{
    size_t count = features->starts.count;
    uint64_t bodies_offset = offset + count * sizeof(struct file_section);
    for (size_t i = 0; i < count; i++) {
        size_t start = features->starts.items[i];
        size_t end = i + 1 < count ? features->starts.items[i + 1] : features->bodies.length;
        struct file_section section = {bodies_offset + start, end - start};
        strbuf_append(bytes, &section, sizeof(section));
    }
    strbuf_append(bytes, features->bodies.data, features->bodies.length);
}

void header_features_free(struct header_features *features)
{
    VEC_FREE(&features->starts);
    strbuf_free(&features->bodies);
}
