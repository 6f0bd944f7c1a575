/* One interface over the decompression libraries, for reader.c. Nothing here logs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/codec.h"

#define DECODER_MAGIC_LENGTH 10

/* A step consumes from the front of `in` and fills the front of `out`, advancing both. */
struct decoder_flow {
    const unsigned char *in;
    unsigned char *out;
    size_t in_length, out_length;
};

enum decoder_result {
    DECODER_MORE,
    DECODER_STREAM_END,
    DECODER_DAMAGED,
};

struct decoder;

/* The format of a stream that begins with these bytes. */
enum codec decoder_detect(const unsigned char *bytes, size_t length);
const char *decoder_format_name(enum codec codec);

/* Decodes one stream of a format other than CODEC_PLAIN. */
struct decoder *decoder_new(enum codec codec);
enum decoder_result decoder_step(struct decoder *decoder, struct decoder_flow *flow);

/* Takes NULL. */
void decoder_delete(struct decoder *decoder);
