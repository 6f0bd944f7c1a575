#include "subtools/counters/rings.h"

#include <errno.h>
#include <perf/evlist.h>
#include <perf/mmap.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "subtools/counters/event_set.h"
#include "subtools/counters/topology.h"

#define HOTPLUG_CHECK_MS 1000
#define FEWEST_PAGES 2
#define CACHE_LINE_BYTES 64
#define FETCH_AHEAD_BYTES 2048

struct ring {
    struct event_set set;
    int cpu;
    size_t event;
    size_t polled_thread; /* all share the ring, so waiting on one that lives is enough */
    uint64_t incarnation, lost_reported;
    bool unplugged; /* to be closed once drained */
};

struct event_rings {
    VEC(struct ring_event) events;
    VEC(struct ring) rings;
    VEC(struct pollfd) polled;
    size_t pages;
    bool whole_machine, wake_at_once;
    int64_t next_check_ms;
};

void record_trailer_request(struct perf_event_attr *attr)
{
    attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    attr->sample_id_all = 1;
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
}

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static int open_ring(struct event_rings *rings, struct ring *ring, struct pid_list *threads)
{
    struct perf_event_attr *attr = &rings->events.items[ring->event].attr;
    attr->wakeup_watermark = rings->wake_at_once ? 1 : rings->pages * page_bytes() / 2;
    int error = event_set_open(&ring->set, attr, 1, ring->cpu, threads);
    if (error == EINVAL && attr->read_format) {
        attr->read_format = 0; /* losses cannot be read before Linux 6.0 */
        error = event_set_open(&ring->set, attr, 1, ring->cpu, threads);
    }
    if (error)
        return error;
    if (perf_evlist__mmap(ring->set.list, (int)rings->pages) == 0)
        return 0;
    error = errno == EPERM ? ENOMEM : errno; /* EPERM is the limit on locked memory */
    event_set_close(&ring->set);
    return error;
}

static int cover_cpu(struct event_rings *rings, int cpu, struct pid_list *threads)
{
    struct ring ring = {.cpu = cpu, .incarnation = cpu_incarnation(cpu)};
    while (ring.event < rings->events.count &&
           !cpuset_has(&rings->events.items[ring.event].cpus, cpu))
        ring.event++;
    if (ring.event == rings->events.count)
        return 0;
    int error = open_ring(rings, &ring, threads);
    if (!error)
        VEC_PUSH(&rings->rings, ring);
    return error;
}

static int attach(struct pid_list *threads, void *context)
{
    struct event_rings *rings = context;
    struct cpuset online, cpus;
    if (!cpuset_read(&online, "online"))
        return ENODEV;
    /* A thread's events outlast hot-plug, and can wait on a CPU that is still offline. */
    if (!threads || !cpuset_read(&cpus, "present"))
        cpus = online;
    CPUSET_FOREACH (cpu, &cpus) {
        int error = cover_cpu(rings, cpu, threads);
        if (error && error != ENODEV && cpuset_has(&online, cpu))
            return error;
    }
    return rings->rings.count ? 0 : ENODEV;
}

static void detach(void *context)
{
    struct event_rings *rings = context;
    VEC_FOREACH (ring, &rings->rings)
        event_set_close(&ring->set);
    rings->rings.count = 0;
}

struct event_rings *event_rings_open(const struct ring_request *request)
{
    struct event_rings *rings = xcalloc(1, sizeof(*rings));
    rings->whole_machine = request->target->pids.count == 0;
    rings->wake_at_once = request->wake_at_once;
    for (size_t i = 0; i < request->event_count; i++) {
        struct ring_event event = request->events[i];
        event.attr.disabled = 1;
        event.attr.inherit = !rings->whole_machine;
        event.attr.watermark = 1;
        event.attr.read_format = PERF_FORMAT_LOST;
        VEC_PUSH(&rings->events, event);
    }
    rings->pages = FEWEST_PAGES;
    while (rings->pages * page_bytes() < request->ring_bytes)
        rings->pages *= 2;

    int error;
    while ((error = target_attach(request->target, attach, detach, rings)) == ENOMEM &&
           rings->pages > FEWEST_PAGES) {
        detach(rings);
        rings->pages /= 2;
    }
    if (error) {
        event_rings_close(rings);
        errno = error;
        return NULL;
    }
    VEC_FOREACH (ring, &rings->rings)
        perf_evlist__enable(ring->set.list);
    rings->next_check_ms = clock_monotonic_ms() + HOTPLUG_CHECK_MS;
    return rings;
}

static void follow_hotplug(struct event_rings *rings)
{
    struct cpuset online, covered = {0};
    if (clock_monotonic_ms() < rings->next_check_ms || !cpuset_read(&online, "online"))
        return;
    rings->next_check_ms = clock_monotonic_ms() + HOTPLUG_CHECK_MS;
    VEC_FOREACH (ring, &rings->rings) {
        ring->unplugged = ring->incarnation != cpu_incarnation(ring->cpu);
        if (!ring->unplugged)
            cpuset_add(&covered, ring->cpu);
    }
    size_t first_new = rings->rings.count;
    CPUSET_FOREACH (cpu, &online)
        if (!cpuset_has(&covered, cpu))
            cover_cpu(rings, cpu, NULL); /* a failure is tried again at the next check */
    for (size_t i = first_new; i < rings->rings.count; i++)
        perf_evlist__enable(rings->rings.items[i].set.list);
}

static int polled_fd(const struct ring *ring)
{
    return ring->polled_thread < ring->set.thread_count ? ring->set.fds[ring->polled_thread] : -1;
}

/* An event hangs up once its thread, and all that inherited from it, have ended. */
static void skip_ended_threads(struct ring *ring)
{
    for (; polled_fd(ring) >= 0; ring->polled_thread++) {
        struct pollfd state = {.fd = polled_fd(ring)};
        if (poll(&state, 1, 0) <= 0)
            return;
    }
}

enum rings_wake event_rings_wait(struct event_rings *rings, int stop_fd, int timeout_ms)
{
    if (rings->whole_machine)
        follow_hotplug(rings);
    rings->polled.count = 0;
    VEC_FOREACH (ring, &rings->rings)
        VEC_PUSH(&rings->polled, (struct pollfd){.fd = polled_fd(ring), .events = POLLIN});
    VEC_PUSH(&rings->polled, (struct pollfd){.fd = stop_fd, .events = POLLIN});
    poll(rings->polled.items, rings->polled.count, timeout_ms);
    if (rings->polled.items[rings->rings.count].revents)
        return RINGS_INTERRUPTED;

    bool alive = rings->whole_machine;
    for (size_t i = 0; i < rings->rings.count; i++) {
        struct ring *ring = &rings->rings.items[i];
        if (rings->polled.items[i].revents & ~POLLIN)
            skip_ended_threads(ring);
        alive = alive || polled_fd(ring) >= 0;
    }
    return alive ? RINGS_RUNNING : RINGS_TARGET_GONE;
}

/* NULL when none is left. The record is in the ring, unless it wraps or had to go to `mended`. */
static const union perf_event *next_record(struct ring *ring, struct perf_mmap *map,
                                           union perf_event *mended)
{
    const union perf_event *record = perf_mmap__read_event(map);
    if (record && record->header.type == PERF_RECORD_LOST)
        ring->lost_reported += record->lost.lost;
    /* Some kernels set this flag for every listener when one of them wants build ids. */
    if (!record || record->header.type != PERF_RECORD_MMAP2 ||
        !(record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) ||
        record->header.size > sizeof(*mended))
        return record;
    memcpy(mended, record, record->header.size);
    mended->header.misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
    return mended;
}

/* No perf_mmap__read_done() follows: only rings that overwrite need it, and in many versions of
 * libperf it skips, uncounted, whatever arrived since the last record was read. */
static struct perf_mmap *begin_reading(const struct ring *ring)
{
    struct perf_mmap *map = perf_evlist__next_mmap(ring->set.list, NULL, false);
    return perf_mmap__read_init(map) == 0 ? map : NULL;
}

static void drain_records(struct ring *ring, record_handler *handle, void *context)
{
    struct perf_mmap *map = begin_reading(ring);
    if (!map)
        return;
    union perf_event mended;
    for (const union perf_event *record; (record = next_record(ring, map, &mended));) {
        handle(record, ring->event, context);
        perf_mmap__consume(map);
    }
}

/* Each record's size leads to the next, so a cold ring would be read one cache miss at a time. */
static void fetch_ahead(const union perf_event *record)
{
    for (size_t at = 0; at < record->header.size; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)record + FETCH_AHEAD_BYTES + at);
}

/* The kernel gets the room back only at the end, so no second record can wrap meanwhile. */
static void drain_spans(struct ring *ring, span_handler *handle, void *context)
{
    struct perf_mmap *map = begin_reading(ring);
    if (!map)
        return;
    union perf_event mended;
    const char *span = NULL;
    size_t size = 0;
    for (const union perf_event *record; (record = next_record(ring, map, &mended));) {
        if (size && (const char *)record != span + size) {
            handle(span, size, context);
            size = 0;
        }
        if (record == &mended) {
            handle(record, record->header.size, context);
            continue;
        }
        fetch_ahead(record);
        if (!size)
            span = (const char *)record;
        size += record->header.size;
    }
    if (size)
        handle(span, size, context);
    perf_mmap__consume(map);
}

static void close_unplugged(struct event_rings *rings)
{
    size_t kept = 0;
    VEC_FOREACH (ring, &rings->rings) {
        if (ring->unplugged)
            event_set_close(&ring->set);
        else
            rings->rings.items[kept++] = *ring;
    }
    rings->rings.count = kept;
}

void event_rings_drain(struct event_rings *rings, record_handler *handle, void *context)
{
    VEC_FOREACH (ring, &rings->rings)
        drain_records(ring, handle, context);
    close_unplugged(rings);
}

void event_rings_drain_spans(struct event_rings *rings, span_handler *handle, void *context)
{
    VEC_FOREACH (ring, &rings->rings)
        drain_spans(ring, handle, context);
    close_unplugged(rings);
}

static void report_last_losses(const struct ring *ring, record_handler *handle, void *context)
{
    struct perf_counts_values counts;
    if (!event_set_read(&ring->set, &counts) || counts.lost <= ring->lost_reported)
        return;
    struct record_trailer trailer = {.time = clock_ns(CLOCK_MONOTONIC), .cpu = ring->cpu};
    union perf_event record = {.lost.lost = counts.lost - ring->lost_reported};
    record.header.type = PERF_RECORD_LOST;
    record.header.size = sizeof(record.lost) + sizeof(trailer);
    memcpy((char *)&record + sizeof(record.lost), &trailer, sizeof(trailer));
    handle(&record, ring->event, context);
}

void event_rings_finish(struct event_rings *rings, record_handler *handle, void *context)
{
    VEC_FOREACH (ring, &rings->rings)
        perf_evlist__disable(ring->set.list);
    event_rings_drain(rings, handle, context);
    VEC_FOREACH (ring, &rings->rings)
        report_last_losses(ring, handle, context);
}

void event_rings_close(struct event_rings *rings)
{
    if (!rings)
        return;
    detach(rings);
    VEC_FREE(&rings->events);
    VEC_FREE(&rings->rings);
    VEC_FREE(&rings->polled);
    free(rings);
}
