#include "views/diff.h"

#include <math.h>

#include "lib/json.h"
#include "views/json_output.h"

static bool is_listed(const struct comparison *comparison, const struct function_change *change,
                      size_t limit)
{
    return !limit || change->significant || (size_t)(change - comparison->functions.items) < limit;
}

static json_t *change_json(const struct function_change *change)
{
    return json_pack("{ss* ss* sf sf sb sI sI}", "name", change->name, "object", change->object,
                     "before", change->before, "after", change->after, "significant",
                     change->significant, "samples-before", (json_int_t)change->samples_before,
                     "samples-after", (json_int_t)change->samples_after);
}

static void write_json(const struct comparison *comparison, size_t limit, struct writer *output)
{
    json_t *changes = json_array(), *metrics = json_array(), *settings = json_array();
    VEC_FOREACH (change, &comparison->functions)
        if (is_listed(comparison, change, limit))
            json_array_append_new(changes, change_json(change));
    VEC_FOREACH (change, &comparison->metrics)
        json_array_append_new(metrics,
                              json_pack("{ss ss so so}", "source", change->source, "type",
                                        change->type, "before", json_finite(change->before),
                                        "after", json_finite(change->after)));
    VEC_FOREACH (change, &comparison->settings)
        json_array_append_new(settings, json_pack("{ss ss? ss?}", "name", change->name, "before",
                                                  change->before, "after", change->after));
    json_output_write(json_pack("{ss so so so so so}", "unit", compare_unit_name(comparison->unit),
                                "notes", json_printables(&comparison->notes), "total",
                                change_json(&comparison->total), "changes", changes, "metrics",
                                metrics, "configuration", settings),
                      output);
}

static void write_percent(double before, double after, struct writer *output)
{
    double percent = compare_percent(before, after);
    if (isfinite(percent))
        writer_printf(output, " %+8.1f%%", percent);
    else
        writer_printf(output, " %9s", isnan(before) || isnan(after) ? "-" : "new");
}

static void write_change(const struct function_change *change, const char *name,
                         enum compare_unit unit, struct writer *output)
{
    int decimals = unit == COMPARE_SECONDS ? 3 : 0, width = unit == COMPARE_EVENTS ? 15 : 10;
    writer_printf(output, "%*.*f %*.*f %+*.*f", width, decimals, change->before, width, decimals,
                  change->after, width, decimals, change->after - change->before);
    write_percent(change->before, change->after, output);
    const char *verdict = change->idle                     ? "idle"
                          : !change->significant           ? ""
                          : change->after > change->before ? "SLOWER"
                                                           : "faster";
    writer_printf(output, "  %-7s  %s\n", verdict, name);
}

static void write_functions(const struct comparison *comparison, size_t limit,
                            struct writer *output)
{
    int width = comparison->unit == COMPARE_EVENTS ? 15 : 10;
    writer_printf(output, "\nSelf %s by function\n%*s %*s %*s %9s  %-7s  %s\n",
                  comparison->unit == COMPARE_SECONDS ? "CPU seconds"
                                                      : compare_unit_name(comparison->unit),
                  width, "Before", width, "After", width, "Change", "%", "Verdict", "Function");
    size_t unlisted = 0, significant = 0;
    VEC_FOREACH (change, &comparison->functions) {
        significant += change->significant;
        if (is_listed(comparison, change, limit))
            write_change(change, change->name, comparison->unit, output);
        else
            unlisted++;
    }
    write_change(&comparison->total, "(all but idle)", comparison->unit, output);
    writer_printf(output, "%zu of %zu functions changed beyond sampling noise", significant,
                  comparison->functions.count);
    if (unlisted)
        writer_printf(output, "; --limit 0 lists %zu more", unlisted);
    writer_puts(output, ".\n");
}

static void write_value(double value, struct writer *output)
{
    if (isnan(value))
        writer_printf(output, "%10s ", "-");
    else
        writer_printf(output, fabs(value) >= 1e4 && fabs(value) < 1e10 ? "%10.0f " : "%10.4g ",
                      value);
}

static void write_metrics(const struct comparison *comparison, size_t limit, struct writer *output)
{
    writer_printf(output, "\nMetrics, not tested for significance\n%10s %10s  %9s  %s\n", "Before",
                  "After", "%", "Metric");
    size_t count = comparison->metrics.count, listed = limit && limit < count ? limit : count;
    for (size_t i = 0; i < listed; i++) {
        const struct metric_change *change = &comparison->metrics.items[i];
        write_value(change->before, output);
        write_value(change->after, output);
        write_percent(change->before, change->after, output);
        writer_printf(output, "  %s %s\n", change->source, change->type);
    }
    if (listed < count)
        writer_printf(output, "--limit 0 lists %zu more.\n", count - listed);
}

void diff_write(const struct comparison *comparison, const struct diff_options *options,
                struct writer *output)
{
    if (options->json) {
        write_json(comparison, options->limit, output);
        return;
    }
    writer_printf(output, "Before: %s\nAfter:  %s\n", options->before, options->after);
    for (size_t i = 0; i < comparison->notes.count; i++)
        writer_printf(output, "Note: %s.\n", comparison->notes.items[i]);
    if (comparison->functions.count)
        write_functions(comparison, options->limit, output);
    if (comparison->metrics.count)
        write_metrics(comparison, options->limit, output);
    if (comparison->settings.count)
        writer_puts(output, "\nConfiguration differences\n");
    VEC_FOREACH (change, &comparison->settings)
        writer_printf(output, "  %s\n    before: %s\n    after:  %s\n", change->name,
                      change->before ? change->before : "(not set)",
                      change->after ? change->after : "(not set)");
}
