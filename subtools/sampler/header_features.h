/* The optional sections that follow a perf.data's records: the machine, the event's name, the
 * kernel's build id and the wall-clock reference. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "lib/strbuf.h"

/* The size of an event's attributes in our files. */
#define FILE_ATTR_BYTES PERF_ATTR_SIZE_VER5

/* perf ties a name to an event only if that has an id. Records carry none. */
#define FILE_EVENT_ID 1

struct header_features {
    uint64_t bits;
    VEC(size_t) starts; /* of each section in `bodies` */
    struct strbuf bodies;
};

void header_features_gather(struct header_features *features, const struct perf_event_attr *attr,
                            const char *event_name);

/* Appends the table of sections, then the sections, as they must be at that place in a file. */
void header_features_append(const struct header_features *features, uint64_t offset,
                            struct strbuf *bytes);

void header_features_free(struct header_features *features);
