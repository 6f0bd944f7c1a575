#include "lib/decoder.h"

#include <bzlib.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "lib/alloc.h"

#define XZ_MEMORY_LIMIT (512u << 20) /* xz -9 needs 65 MiB */
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define STEP_LIMIT (1u << 30) /* zlib and bzip2 count in 32 bits */

struct decoder {
    enum codec codec;
    union {
        lzma_stream xz;
        z_stream gzip;
        ZSTD_DCtx *zstd;
        bz_stream bzip2;
    };
};

static bool has_magic(const unsigned char *bytes, size_t length, size_t at, const char *magic)
{
    return length >= at + strlen(magic) && memcmp(bytes + at, magic, strlen(magic)) == 0;
}

enum codec decoder_detect(const unsigned char *bytes, size_t length)
{
    if (has_magic(bytes, length, 0, "\3757zXZ"))
        return CODEC_XZ;
    if (has_magic(bytes, length, 0, "\x1f\x8b"))
        return CODEC_GZIP;
    bool skippable_frame = has_magic(bytes, length, 1, "\x2a\x4d\x18") && bytes[0] >> 4 == 5;
    if (has_magic(bytes, length, 0, "\x28\xb5\x2f\xfd") || skippable_frame)
        return CODEC_ZSTD;
    /* "BZh" alone could be text, so the first block's or the end's marker must follow. */
    if (has_magic(bytes, length, 0, "BZh") &&
        (has_magic(bytes, length, 4, "1AY&SY") || has_magic(bytes, length, 4, "\027rE8P\220")))
        return CODEC_BZIP2;
    return CODEC_PLAIN;
}

const char *decoder_format_name(enum codec codec)
{
    static const char *const names[] = {
        [CODEC_PLAIN] = "plain", [CODEC_XZ] = "xz",       [CODEC_GZIP] = "gzip",
        [CODEC_ZSTD] = "zstd",   [CODEC_BZIP2] = "bzip2",
    };
    return names[codec];
}

struct decoder *decoder_new(enum codec codec)
{
    struct decoder *decoder = xcalloc(1, sizeof(*decoder));
    bool ready;
    decoder->codec = codec;
    if (codec == CODEC_XZ)
        ready = lzma_stream_decoder(&decoder->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
    else if (codec == CODEC_GZIP)
        ready = inflateInit2(&decoder->gzip, GZIP_WINDOW_BITS) == Z_OK;
    else if (codec == CODEC_ZSTD)
        ready = (decoder->zstd = ZSTD_createDCtx()) != NULL;
    else
        ready = BZ2_bzDecompressInit(&decoder->bzip2, 0, 0) == BZ_OK;
    if (!ready)
        out_of_memory();
    return decoder;
}

static unsigned capped(size_t length)
{
    return length < STEP_LIMIT ? (unsigned)length : STEP_LIMIT;
}

static enum decoder_result advance(struct decoder_flow *flow, const void *in, void *out, bool ended,
                                   bool sound)
{
    flow->in_length -= (size_t)((const unsigned char *)in - flow->in);
    flow->out_length -= (size_t)((unsigned char *)out - flow->out);
    flow->in = in;
    flow->out = out;
    return ended ? DECODER_STREAM_END : sound ? DECODER_MORE : DECODER_DAMAGED;
}

static enum decoder_result step_xz(lzma_stream *stream, struct decoder_flow *flow)
{
    stream->next_in = flow->in;
    stream->avail_in = flow->in_length;
    stream->next_out = flow->out;
    stream->avail_out = flow->out_length;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    if (result == LZMA_MEM_ERROR)
        out_of_memory();
    return advance(flow, stream->next_in, stream->next_out, result == LZMA_STREAM_END,
                   result == LZMA_OK || result == LZMA_BUF_ERROR);
}

static enum decoder_result step_gzip(z_stream *stream, struct decoder_flow *flow)
{
    stream->next_in = flow->in;
    stream->avail_in = capped(flow->in_length);
    stream->next_out = flow->out;
    stream->avail_out = capped(flow->out_length);
    int result = inflate(stream, Z_NO_FLUSH);
    return advance(flow, stream->next_in, stream->next_out, result == Z_STREAM_END,
                   result == Z_OK || result == Z_BUF_ERROR);
}

static enum decoder_result step_zstd(ZSTD_DCtx *context, struct decoder_flow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_length, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_length, 0};
    size_t result = ZSTD_decompressStream(context, &out, &in);
    return advance(flow, flow->in + in.pos, flow->out + out.pos, result == 0,
                   !ZSTD_isError(result));
}

static enum decoder_result step_bzip2(bz_stream *stream, struct decoder_flow *flow)
{
    stream->next_in = (char *)flow->in;
    stream->avail_in = capped(flow->in_length);
    stream->next_out = (char *)flow->out;
    stream->avail_out = capped(flow->out_length);
    int result = BZ2_bzDecompress(stream);
    return advance(flow, stream->next_in, stream->next_out, result == BZ_STREAM_END,
                   result == BZ_OK);
}

enum decoder_result decoder_step(struct decoder *decoder, struct decoder_flow *flow)
{
    switch (decoder->codec) {
    case CODEC_XZ:
        return step_xz(&decoder->xz, flow);
    case CODEC_GZIP:
        return step_gzip(&decoder->gzip, flow);
    case CODEC_ZSTD:
        return step_zstd(decoder->zstd, flow);
    default:
        return step_bzip2(&decoder->bzip2, flow);
    }
}

void decoder_delete(struct decoder *decoder)
{
    if (!decoder)
        return;
    if (decoder->codec == CODEC_XZ)
        lzma_end(&decoder->xz);
    else if (decoder->codec == CODEC_GZIP)
        inflateEnd(&decoder->gzip);
    else if (decoder->codec == CODEC_ZSTD)
        ZSTD_freeDCtx(decoder->zstd);
    else
        BZ2_bzDecompressEnd(&decoder->bzip2);
    free(decoder);
}
