#include "views/html/pack.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#define DEFLATE_LEVEL 4
#define LOWEST_EXPONENT (-14) /* of a decimal's last digit */
#define EXPONENTS 36

json_t *pack_bytes(struct strbuf *binary, struct strbuf *list)
{
    json_t *place = json_pack("[II]", (json_int_t)binary->length, (json_int_t)list->length);
    strbuf_append(binary, strbuf_text(list), list->length);
    strbuf_free(list);
    return place;
}

static unsigned decimal_code(double value)
{
    if (!isfinite(value))
        return 0;
    if (fabs(value) < 1e-12)
        return 1;
    int exponent = (int)floor(log10(fabs(value))) - 2;
    /* Rounding up to 1000 gives the code of 100 with the next exponent. */
    long rank = (exponent - LOWEST_EXPONENT) * 900L + lround(fabs(value) * exp10(-exponent)) - 100;
    return 2 + 2 * (unsigned)fmax(0, fmin(rank, EXPONENTS * 900 - 1)) + (value < 0);
}

json_t *pack_decimals(struct strbuf *binary, const float *values, size_t count)
{
    /* High bytes are alike, so they deflate better apart from the low ones. */
    struct strbuf high = {0}, low = {0};
    for (size_t i = 0; i < count; i++) {
        unsigned code = decimal_code(values[i]);
        strbuf_putc(&high, (char)(code >> 8));
        strbuf_putc(&low, (char)code);
    }
    strbuf_append(&high, strbuf_text(&low), low.length);
    strbuf_free(&low);
    return pack_bytes(binary, &high);
}

static char *base64(const unsigned char *bytes, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = xmalloc((length + 2) / 3 * 4 + 1), *at = text;
    for (size_t i = 0; i < length; i += 3) {
        size_t left = length - i;
        unsigned group =
            bytes[i] << 16 | (left > 1 ? bytes[i + 1] << 8 : 0) | (left > 2 ? bytes[i + 2] : 0);
        for (size_t digit = 0; digit < 4; digit++)
            *at++ = digit <= left ? digits[group >> (18 - 6 * digit) & 63] : '=';
    }
    *at = '\0';
    return text;
}

char *pack_encode(const json_t *json, const struct strbuf *binary)
{
    AUTO_FREE char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(9));
    if (!text)
        out_of_memory();
    struct strbuf plain = {0};
    strbuf_append(&plain, text, strlen(text) + 1);
    strbuf_append(&plain, strbuf_text(binary), binary->length);
    uLongf length = compressBound(plain.length);
    AUTO_FREE unsigned char *deflated = xmalloc(length);
    if (compress2(deflated, &length, (const Bytef *)plain.data, plain.length, DEFLATE_LEVEL) !=
        Z_OK)
        out_of_memory();
    strbuf_free(&plain);
    return base64(deflated, length);
}
