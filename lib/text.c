#include "lib/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>
#include <sys/param.h>

#include "lib/strbuf.h"

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

static const char *skip_space(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

char *text_trim(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + (skip_space(text) - text);
}

char *text_one_line(char *text)
{
    for (char *at = text; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    return text_trim(text);
}

bool text_to_int(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno || end == text || *skip_space(end))
        return false;
    *value = number;
    return true;
}

bool text_to_uint(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (errno || end == text || *skip_space(end) || *skip_space(text) == '-')
        return false;
    *value = number;
    return true;
}

/* Reads a finite decimal number and returns the text after it and any blanks, or NULL. */
static const char *scan_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    bool hexadecimal = strcspn(text, "xX") < (size_t)(end - text);
    return end == text || hexadecimal || !isfinite(*number) ? NULL : skip_space(end);
}

static bool is_unit(const char *text, const char *unit)
{
    return strncasecmp(text, unit, strlen(unit)) == 0 && !*skip_space(text + strlen(unit));
}

bool text_to_double(const char *text, double *value)
{
    double number;
    const char *rest = scan_number(text, &number);
    if (!rest || *rest)
        return false;
    *value = number;
    return true;
}

bool text_to_size(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "KMGTP";
    double number;
    const char *unit = scan_number(text, &number);
    if (!unit)
        return false;
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        number = ldexp(number, 10 * (int)(prefix - prefixes + 1));
        unit += tolower((unsigned char)unit[1]) == 'i' ? 2 : 1;
    }
    if (number < 0 || number >= 0x1p63 || !(is_unit(unit, "") || is_unit(unit, "B")))
        return false;
    *bytes = (uint64_t)number;
    return true;
}

bool text_to_mhz(const char *text, double *megahertz)
{
    double number;
    const char *unit = scan_number(text, &number);
    if (!unit)
        return false;
    if (is_unit(unit, "GHz"))
        number *= 1000;
    else if (!is_unit(unit, "") && !is_unit(unit, "MHz"))
        return false;
    /* Catches gigahertz or kilohertz given without a unit, which would make ratios absurd. */
    if (number < 50 || number > 50000)
        return false;
    *megahertz = number;
    return true;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    AUTO_FREE size_t *row = xcalloc(length + 1, sizeof(*row));
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool differs = tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
            size_t best = MIN(diagonal + differs, MIN(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

const char *text_nearest(const char *word, const char *const *candidates, size_t count)
{
    const char *nearest = NULL;
    size_t length = strlen(word), limit = length / 3 + 2, best = limit + 1;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(word, candidates[i]);
        if (length >= 3 && (strcasestr(candidates[i], word) || strcasestr(word, candidates[i])))
            distance = MIN(distance, limit);
        if (distance < best && distance < length) {
            best = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

/* The length of the printable character at `at`, or 0. */
static size_t printable_length(const unsigned char *at, size_t available)
{
    static const uint32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (*at < 0x80)
        return *at >= ' ' && *at != 0x7f;
    size_t length = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
    if (!length || length > available)
        return 0;
    uint32_t code = *at & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool barred_from_xml = code == 0xfffe || code == 0xffff;
    return code < lowest[length] || code > 0x10ffff || surrogate || barred_from_xml ? 0 : length;
}

char *text_printable(const char *bytes)
{
    size_t length = strlen(bytes);
    const unsigned char *text = (const unsigned char *)bytes;
    struct strbuf copy = {0};
    for (size_t at = 0; at < length;) {
        size_t start = at, step;
        while (at < length && (step = printable_length(text + at, length - at)))
            at += step;
        strbuf_append(&copy, text + start, at - start);
        if (at < length)
            strbuf_printf(&copy, "\\x%02x", text[at++]);
    }
    return strbuf_take(&copy);
}
