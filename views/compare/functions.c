#include <math.h>

#include "lib/text.h"
#include "views/compare/compare.h"
#include "views/compare/significance.h"
#include "views/events.h"

#define FALSE_ALARM_RATE 0.01
#define LENGTH_TOLERANCE 0.1
#define CLOCK_TOLERANCE 0.1
#define IMPLAUSIBLE_SAMPLES 100000000 /* more than an hour of 256 CPUs at 99 Hz */

struct tally {
    struct weight sides[2];
    const char *object;
    uint64_t object_samples;
    bool idle;
};

struct tallies {
    struct intern names;
    VEC(struct tally) by_name;
    struct tally busy;
};

static bool has_event(const struct aggregate *aggregate, const char *name)
{
    for (size_t i = 0; i < aggregate->event_names.count; i++)
        if (events_count_the_same(name, aggregate->event_names.items[i]))
            return true;
    return false;
}

/* Whether every sample on both sides is of one kind of event. */
static bool share_one_event(const struct aggregate *before, const struct aggregate *after)
{
    const struct aggregate *sides[] = {before, after};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side]->event_names.count; i++)
            if (sides[!side]->total.samples &&
                !has_event(sides[!side], sides[side]->event_names.items[i]))
                return false;
    return true;
}

enum compare_unit compare_unit_of(const struct aggregate *before, const struct aggregate *after)
{
    if (!before->lacks_seconds && !after->lacks_seconds)
        return COMPARE_SECONDS;
    if (!before->lacks_events && !after->lacks_events && share_one_event(before, after))
        return COMPARE_EVENTS;
    return COMPARE_SAMPLES;
}

const char *compare_unit_name(enum compare_unit unit)
{
    return unit == COMPARE_SECONDS ? "cpu-seconds" : unit == COMPARE_EVENTS ? "events" : "samples";
}

double compare_percent(double before, double after)
{
    if (before == after)
        return 0;
    return before == 0 ? copysign(INFINITY, after) : 100 * (after - before) / fabs(before);
}

static void tally_side(struct tallies *tallies, const struct aggregate *aggregate, size_t side)
{
    const struct profile *profile = aggregate->profile;
    uint32_t frame_count = intern_count(&profile->frames);
    AUTO_FREE struct weight *by_leaf = xcalloc(frame_count + 1, sizeof(*by_leaf));
    VEC_FOREACH (count, &aggregate->stacks) {
        weight_add(&by_leaf[profile_leaf(profile, count->stack)], count->weight);
    }
    for (uint32_t leaf = 0; leaf < frame_count; leaf++) {
        if (!by_leaf[leaf].samples)
            continue;
        const struct profile_frame *frame = profile_frame(profile, leaf);
        bool idle = filter_is_idle_frame(profile, leaf);
        uint32_t at = intern_add_text(&tallies->names, profile_text(profile, frame->name));
        if (at == tallies->by_name.count)
            VEC_PUSH(&tallies->by_name, (struct tally){.idle = true});
        struct tally *tally = &tallies->by_name.items[at];
        weight_add(&tally->sides[side], by_leaf[leaf]);
        tally->idle &= idle;
        if (by_leaf[leaf].samples >= tally->object_samples) {
            tally->object = profile_text(profile, frame->object);
            tally->object_samples = by_leaf[leaf].samples;
        }
        if (!idle)
            weight_add(&tallies->busy.sides[side], by_leaf[leaf]);
    }
}

struct judge {
    enum compare_unit unit;
    struct weight totals[2];
    double min_change, highest_p_value;
};

double compare_sample_worth(struct weight part, struct weight whole, enum compare_unit unit)
{
    struct weight known = part.samples ? part : whole;
    return known.samples ? compare_amount(known, unit) / (double)known.samples : 0;
}

static struct function_change judge_change(const struct judge *judge, const struct tally *tally)
{
    struct function_change change = {
        .before = compare_amount(tally->sides[0], judge->unit),
        .after = compare_amount(tally->sides[1], judge->unit),
        .samples_before = tally->sides[0].samples,
        .samples_after = tally->sides[1].samples,
        .idle = tally->idle,
    };
    double worth_before = compare_sample_worth(tally->sides[0], judge->totals[0], judge->unit);
    double worth_after = compare_sample_worth(tally->sides[1], judge->totals[1], judge->unit);
    change.significant =
        !change.idle && fabs(compare_percent(change.before, change.after)) >= judge->min_change &&
        significance_p_value(change.samples_before, worth_before ? worth_before : worth_after,
                             change.samples_after,
                             worth_after ? worth_after : worth_before) <= judge->highest_p_value;
    return change;
}

static int rank_class(const struct function_change *change)
{
    return change->idle ? 2 : !(change->significant && change->after > change->before);
}

static int compare_changes(const void *a, const void *b)
{
    const struct function_change *x = a, *y = b;
    double size_x = fabs(x->after - x->before), size_y = fabs(y->after - y->before);
    if (rank_class(x) != rank_class(y))
        return rank_class(x) - rank_class(y);
    return size_x != size_y ? COMPARE(size_y, size_x) : strcmp(x->name, y->name);
}

static bool differ(double a, double b, double tolerance)
{
    return a > 0 && b > 0 && fabs(a - b) > tolerance * fmin(a, b);
}

/* The kernel keeps up the rate on a partly idle CPU by shortening the period, so more work can
 * show as longer periods and not as more samples. A faster clock looks the same. */
static void describe_cycles(const struct aggregate *before, const struct aggregate *after,
                            struct strlist *notes)
{
    if (before->lacks_events || after->lacks_events || !share_one_event(before, after))
        return;
    double cycles_before = (double)before->total.events, cycles_after = (double)after->total.events;
    if (differ(cycles_before / before->total.seconds, cycles_after / after->total.seconds,
               CLOCK_TOLERANCE))
        strlist_addf(notes,
                     "cycles changed by %+.0f%% but CPU seconds by %+.0f%%: unless the clock speed "
                     "changed, CPUs were partly idle and the seconds miss changes; record with "
                     "--record-opts '-e cpu-clock'",
                     compare_percent(cycles_before, cycles_after),
                     compare_percent(before->total.seconds, after->total.seconds));
}

static void describe_samples(const struct aggregate *before, const struct aggregate *after,
                             struct strlist *notes)
{
    strlist_add(notes, "amounts are samples, because an input does not tell CPU time; "
                       "they compare only if both sides were sampled at one rate");
    if (before->total.samples >= IMPLAUSIBLE_SAMPLES || after->total.samples >= IMPLAUSIBLE_SAMPLES)
        strlist_add(notes, "counts this large may be summed periods and not samples, and then "
                           "noise looks significant; compare the recordings, or fold them with "
                           "`kerneltools-report folded`");
}

void compare_describe_sides(const struct aggregate *before, const struct aggregate *after,
                            struct strlist *notes)
{
    enum compare_unit unit = compare_unit_of(before, after);
    if (differ(before->duration, after->duration, LENGTH_TOLERANCE))
        strlist_addf(notes,
                     "the runs differ in length: %.2f s before and %.2f s after. Amounts are not "
                     "scaled, which is right for the same work; for a steady load, cut both to one "
                     "duration with --end +SECONDS",
                     before->duration, after->duration);
    if (before->runs.count != after->runs.count)
        strlist_addf(notes,
                     "the sides are sums over different numbers of runs: %zu before and %zu "
                     "after",
                     before->runs.count, after->runs.count);
    if (unit == COMPARE_SECONDS && before->total.seconds > 0 && after->total.seconds > 0) {
        double rate_before = (double)before->total.samples / before->total.seconds;
        double rate_after = (double)after->total.samples / after->total.seconds;
        if (differ(rate_before, rate_after, AGGREGATE_RATE_TOLERANCE))
            strlist_addf(notes,
                         "the sampling rates differ, %.0f Hz before and %.0f Hz after, "
                         "which is allowed for",
                         rate_before, rate_after);
        describe_cycles(before, after, notes);
    }
    if (!share_one_event(before, after)) {
        AUTO_FREE char *events_before = strlist_join(&before->event_names, " + ");
        AUTO_FREE char *events_after = strlist_join(&after->event_names, " + ");
        strlist_addf(notes, "the events differ: %s before and %s after", events_before,
                     events_after);
    }
    if (unit == COMPARE_EVENTS)
        strlist_add(notes, "amounts are counts of the event, because the samples do not tell CPU "
                           "time");
    if (unit == COMPARE_SAMPLES)
        describe_samples(before, after, notes);
}

void compare_functions(struct comparison *comparison, const struct aggregate *before,
                       const struct aggregate *after, double min_change)
{
    struct tallies tallies = {0};
    tally_side(&tallies, before, 0);
    tally_side(&tallies, after, 1);
    struct judge judge = {
        .unit = compare_unit_of(before, after),
        .totals = {before->total, after->total},
        .min_change = min_change,
        /* Bonferroni's correction; the total is one more test. */
        .highest_p_value = FALSE_ALARM_RATE / (double)(tallies.by_name.count + 1),
    };
    comparison->unit = judge.unit;
    comparison->total = judge_change(&judge, &tallies.busy);
    for (uint32_t at = 0; at < tallies.by_name.count; at++) {
        const struct tally *tally = &tallies.by_name.items[at];
        struct function_change change = judge_change(&judge, tally);
        change.name = text_printable(intern_bytes(&tallies.names, at));
        change.object = text_printable(tally->object);
        VEC_PUSH(&comparison->functions, change);
    }
    VEC_SORT(&comparison->functions, compare_changes);
    compare_describe_sides(before, after, &comparison->notes);
    intern_free(&tallies.names);
    VEC_FREE(&tallies.by_name);
}

void comparison_free(struct comparison *comparison)
{
    VEC_FOREACH (change, &comparison->functions) {
        free(change->name);
        free(change->object);
    }
    VEC_FOREACH (change, &comparison->metrics) {
        free(change->source);
        free(change->type);
    }
    VEC_FOREACH (change, &comparison->settings) {
        free(change->name);
        free(change->before);
        free(change->after);
    }
    VEC_FREE(&comparison->functions);
    VEC_FREE(&comparison->metrics);
    VEC_FREE(&comparison->settings);
    strlist_free(&comparison->notes);
}
