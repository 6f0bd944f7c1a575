#include "views/time_window.h"

#include <ctype.h>
#include <sys/param.h>

#include "lib/clock.h"
#include "lib/log.h"
#include "lib/text.h"

/* Epoch milliseconds below this, in 1973, were meant as something else. */
#define EARLIEST_LIKELY_MS INT64_C(100000000000)

static int64_t saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (a < 0 ? INT64_MIN : INT64_MAX) : sum;
}

static int64_t saturating_multiply(int64_t count, int64_t unit)
{
    int64_t product;
    return __builtin_mul_overflow(count, unit, &product) ? (count < 0 ? INT64_MIN : INT64_MAX)
                                                         : product;
}

static int compare_phases(const void *a, const void *b)
{
    const struct phase *x = a, *y = b;
    return x->begin_ns != y->begin_ns ? COMPARE(x->begin_ns, y->begin_ns)
                                      : COMPARE(x->end_ns, y->end_ns);
}

void phases_read(const json_t *manifest, const char *name, phase_list *phases)
{
    phase_list all = {0};
    size_t at;
    const json_t *entry;
    json_array_foreach (json_object_get(manifest, "phases"), at, entry) {
        const json_t *begin = json_object_get(entry, "begin-ms");
        const json_t *end = json_object_get(entry, "end-ms");
        struct phase phase = {
            .name = json_string_value(json_object_get(entry, "name")),
            .begin_ns = saturating_multiply(json_integer_value(begin), NS_PER_MS),
            .end_ns = json_is_integer(end) ? saturating_multiply(json_integer_value(end), NS_PER_MS)
                                           : INT64_MAX,
        };
        if (phase.name && phase.begin_ns > 0 && phase.begin_ns <= phase.end_ns)
            VEC_PUSH(&all, phase);
    }
    VEC_SORT(&all, compare_phases);
    for (size_t i = 0; i < all.count; i++) {
        struct phase phase = all.items[i];
        if (i + 1 < all.count && phase.end_ns > all.items[i + 1].begin_ns)
            phase.end_ns = all.items[i + 1].begin_ns;
        if (!name || text_equal(phase.name, name))
            VEC_PUSH(phases, phase);
    }
    VEC_FREE(&all);
}

/* The index of the first phase that ends after the instant. */
static size_t first_phase_after(const phase_list *phases, int64_t time_ns)
{
    size_t low = 0, high = phases->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (phases->items[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct phase *phases_find(const phase_list *phases, int64_t time_ns)
{
    size_t at = first_phase_after(phases, time_ns);
    return at < phases->count && phases->items[at].begin_ns <= time_ns ? &phases->items[at] : NULL;
}

/* Skips ".25", if that is next, and returns that part of `unit`. Doubles would lose digits. */
static int64_t take_fraction(const char **text, int64_t unit)
{
    int64_t part = 0;
    if ((**text == '.' || **text == ',') && isdigit((unsigned char)(*text)[1]))
        for (++*text; isdigit((unsigned char)**text); ++*text) {
            unit /= 10;
            part += (**text - '0') * unit;
        }
    return part;
}

static bool parse_decimal(const char *text, int64_t unit, int64_t *ns)
{
    const char *at = text;
    int64_t whole = 0;
    for (; isdigit((unsigned char)*at); at++)
        whole = saturating_add(saturating_multiply(whole, 10), *at - '0');
    int64_t fraction = *at == '.' ? take_fraction(&at, unit) : 0;
    *ns = saturating_add(saturating_multiply(whole, unit), fraction);
    return at != text && *at == '\0';
}

/* Skips `separator`, which ISO 8601's basic form leaves out, and a number of fixed width. */
static bool take_field(const char **text, char separator, int digits, int highest, int *value)
{
    const char *at = *text + (separator && **text == separator);
    int number = 0;
    for (; digits > 0; digits--, at++) {
        if (!isdigit((unsigned char)*at))
            return false;
        number = number * 10 + (*at - '0');
    }
    if (number > highest)
        return false;
    *text = at;
    *value = number;
    return true;
}

static bool take_date(const char **text, struct tm *time)
{
    if (!take_field(text, 0, 4, 9999, &time->tm_year) ||
        !take_field(text, '-', 2, 12, &time->tm_mon) ||
        !take_field(text, '-', 2, 31, &time->tm_mday))
        return false;
    time->tm_year -= 1900;
    time->tm_mon--;
    struct tm normalised = *time;
    timegm(&normalised);
    return normalised.tm_mon == time->tm_mon;
}

static bool parse_zone(const char *text, int *seconds_east)
{
    int hours = 0, minutes = 0;
    char sign = *text++;
    if (sign == '+' || sign == '-') {
        if (!take_field(&text, 0, 2, 23, &hours))
            return false;
        take_field(&text, ':', 2, 59, &minutes);
    } else if (sign != 'Z' && sign != 'z') {
        return false;
    }
    *seconds_east = (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
    return *text == '\0';
}

static bool parse_iso_8601(const char *text, int64_t *ns)
{
    struct tm time = {.tm_isdst = -1};
    int64_t fraction = 0;
    if (!take_date(&text, &time))
        return false;
    if (*text == 'T' || *text == 't' || *text == ' ') {
        text++;
        if (!take_field(&text, 0, 2, 23, &time.tm_hour) ||
            !take_field(&text, ':', 2, 59, &time.tm_min))
            return false;
        if (take_field(&text, ':', 2, 60, &time.tm_sec))
            fraction = take_fraction(&text, NS_PER_SECOND);
    }
    text += *text == ' ';
    int seconds_east = 0;
    if (*text && !parse_zone(text, &seconds_east))
        return false;
    int64_t seconds = *text ? timegm(&time) - seconds_east : mktime(&time);
    *ns = saturating_add(saturating_multiply(seconds, NS_PER_SECOND), fraction);
    return true;
}

static bool parse_time(const char *text, int64_t *ns, bool *relative)
{
    *relative = text[0] == '+';
    if (*relative)
        return parse_decimal(text + 1, NS_PER_SECOND, ns);
    return parse_decimal(text, NS_PER_MS, ns) || parse_iso_8601(text, ns);
}

bool time_window_accepts(const char *text)
{
    int64_t ns;
    bool relative;
    return parse_time(text, &ns, &relative);
}

static void read_bound(struct time_window *window, const struct options *options, const char *name,
                       int64_t *ns, bool *relative)
{
    const char *text = options_text(options, name);
    if (!text || !parse_time(text, ns, relative))
        return;
    window->needs_time = true;
    window->needs_wall_clock |= !*relative;
    if (!*relative && *ns > 0 && *ns < EARLIEST_LIKELY_MS * NS_PER_MS)
        log_warning("--%s %s is in the 1970s: a bare number is epoch milliseconds; write +SECONDS "
                    "to count from the first sample",
                    name, text);
}

static void log_unknown_phase(const struct run *run, const char *name)
{
    phase_list phases = {0};
    struct strlist names = {0};
    phases_read(run->manifest, NULL, &phases);
    VEC_FOREACH (phase, &phases)
        if (!strlist_contains(&names, phase->name))
            strlist_add(&names, phase->name);
    AUTO_FREE char *known = strlist_join(&names, ", ");
    if (names.count)
        log_error("%s has no phase '%s'; choose one of: %s", run->name, name, known);
    else
        log_error("%s has no phase '%s', nor any other: begin phases with kerneltools-start "
                  "--phase NAME while recording, or use --begin and --end",
                  run->name, name);
    strlist_free(&names);
    VEC_FREE(&phases);
}

enum status time_window_init(struct time_window *window, const struct options *options,
                             const struct run *run)
{
    *window = (struct time_window){.begin_ns = INT64_MIN, .end_ns = INT64_MAX};
    if (!options)
        return STATUS_OK;
    read_bound(window, options, "begin", &window->begin_ns, &window->begin_is_relative);
    read_bound(window, options, "end", &window->end_ns, &window->end_is_relative);
    if (window->begin_is_relative == window->end_is_relative && window->end_ns < window->begin_ns) {
        log_error("--end %s is before --begin %s; swap them", options_text(options, "end"),
                  options_text(options, "begin"));
        return STATUS_USAGE;
    }
    const char *name = options_text(options, "phase");
    if (!name)
        return STATUS_OK;
    window->needs_time = window->needs_wall_clock = true;
    phases_read(run->manifest, name, &window->phases);
    if (window->phases.count)
        return STATUS_OK;
    log_unknown_phase(run, name);
    return STATUS_USAGE;
}

void time_window_anchor(struct time_window *window, int64_t first_sample_ns)
{
    if (window->begin_is_relative)
        window->begin_ns = saturating_add(first_sample_ns, window->begin_ns);
    if (window->end_is_relative)
        window->end_ns = saturating_add(first_sample_ns, window->end_ns);
    window->begin_is_relative = window->end_is_relative = false;
}

int64_t time_window_overlap(const struct time_window *window, int64_t begin_ns, int64_t end_ns)
{
    int64_t begin = MAX(begin_ns, window->begin_ns), end = MIN(end_ns, window->end_ns);
    if (end <= begin)
        return 0;
    if (!window->phases.count)
        return end - begin;
    int64_t inside = 0;
    const phase_list *phases = &window->phases;
    for (size_t at = first_phase_after(phases, begin);
         at < phases->count && phases->items[at].begin_ns < end; at++)
        inside += MIN(end, phases->items[at].end_ns) - MAX(begin, phases->items[at].begin_ns);
    return inside;
}

void time_window_free(struct time_window *window)
{
    VEC_FREE(&window->phases);
}
