/* What the text readers share: lines coming in, samples going out, and an account of the lines
 * that were skipped. */
#pragma once

#include "lib/lines.h"
#include "lib/status.h"
#include "profile/profile.h"

/* The event of samples whose text names none. */
#define TEXT_UNNAMED_EVENT "samples"

struct text_source {
    const char *name;
    struct lines *lines;
    struct profile *profile;
    struct profile_consumer consumer;
    VEC(uint32_t) frames; /* of the coming sample, leaf first */
    uint64_t delivered, skipped;
};

struct text_source text_source_open(struct reader *reader, struct profile *profile,
                                    struct profile_consumer consumer);

/* Frames beyond the limit are not kept, and make text_source_deliver() skip the sample. */
void text_source_add_frame(struct text_source *source, uint32_t frame);

/* Passes on the sample that began on `line`, with the frames added since the last one. */
void text_source_deliver(struct text_source *source, struct profile_sample *sample, size_t line);

/* Warns, for the first few lines. */
void text_source_skip(struct text_source *source, size_t line, const char *why);

/* The outcome. `expected` tells a user whose text has no sample what it should look like. */
enum status text_source_close(struct text_source *source, const char *expected);
