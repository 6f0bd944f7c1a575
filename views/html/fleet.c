#include "views/html/fleet.h"

#include <math.h>

#include "lib/json.h"
#include "lib/text.h"

#define FEWEST_HOSTS 3
#define OUTLIER_DEVIATIONS 5.2 /* median absolute ones: 3.5 standard deviations */

/* An outlier is also at least `share` of the median, and `least` in the unit, away from it. */
static const struct figure {
    const char *type, *label, *noun, *unit;
    double share, least;
} figures[FLEET_FIGURES] = {
    {NULL, "Duration", "duration", "s", 0.2, 5},
    {"cpu-busy-pct", "Busy", "busy time", "%", 0.2, 5},
    {"cpu-busy-freq-mhz", "Frequency", "busy frequency", "MHz", 0.05, 0},
    {"package-power-watt", "Power", "package power", "W", 0.15, 5},
    {"package-temp-celsius", "Temperature", "temperature", "°C", 0, 10},
    {"ipc", "IPC", "IPC", "", 0.15, 0},
    {"irq-sec", "Interrupts", "interrupt rate", "/s", 0.5, 1000},
    {"cpu-steal-pct", "Steal", "steal time", "%", 0.5, 1},
};

/* Every host has its own. */
static const char *const personal_facts[] = {"name", "label"};

void fleet_add(struct fleet *fleet, const struct host *host)
{
    struct fleet_row row;
    double seconds = host->time.end ? (double)(host->time.end - host->time.begin) / 1000 : NAN;
    for (size_t i = 0; i < FLEET_FIGURES; i++) {
        const char *type = figures[i].type;
        const struct readings_metric *metric = type ? readings_find(&host->readings, type) : NULL;
        row.means[i] = row.medians[i] = type ? NAN : seconds;
        if (metric) {
            row.means[i] = readings_whole(metric, 0, READINGS_COLUMNS).mean;
            row.medians[i] = readings_median(metric);
        }
    }
    VEC_PUSH(&fleet->rows, row);
}

struct crowd {
    double median, deviation;
    size_t count;
};

static struct crowd crowd_of(const struct fleet *fleet, size_t figure, bool of_medians)
{
    AUTO_FREE double *values = xcalloc(fleet->rows.count, sizeof(*values));
    struct crowd crowd = {0};
    VEC_FOREACH (row, &fleet->rows)
        if (!isnan(row->means[figure]))
            values[crowd.count++] = (of_medians ? row->medians : row->means)[figure];
    crowd.median = median_of(values, crowd.count);
    for (size_t i = 0; i < crowd.count; i++)
        values[i] = fabs(values[i] - crowd.median);
    crowd.deviation = median_of(values, crowd.count);
    return crowd;
}

static bool stands_out(double value, struct crowd crowd, const struct figure *figure)
{
    double distance = fabs(value - crowd.median);
    return crowd.count >= FEWEST_HOSTS && distance > OUTLIER_DEVIATIONS * crowd.deviation &&
           distance > figure->share * crowd.median && distance > figure->least;
}

static char *format_amount(double value, const char *unit)
{
    return xasprintf("%.*f%s%s", value < 10 ? 2 : value < 100, value,
                     strchr("%/", unit[0]) ? "" : " ", unit);
}

static struct finding describe_outlier(size_t host, const struct figure *figure, double value,
                                       struct crowd crowd)
{
    AUTO_FREE char *own = format_amount(value, figure->unit);
    AUTO_FREE char *usual = format_amount(crowd.median, figure->unit);
    return (struct finding){
        .kind = "outlier",
        .host = host,
        .title = xasprintf("Unusually %s %s", value > crowd.median ? "high" : "low", figure->noun),
        .evidence =
            xasprintf("%s, against a median of %s over %zu hosts.", own, usual, crowd.count),
        .advice = xstrdup("Compare its share of the load and its settings with the others'."),
        .at = figure->type ? figure->type : "summary",
    };
}

/* A host's median over time must stand out too, so that one wild reading does not decide. */
static json_t *pack_figure(const struct fleet *fleet, size_t at, finding_list *findings)
{
    const struct figure *figure = &figures[at];
    struct crowd means = crowd_of(fleet, at, false), medians = crowd_of(fleet, at, true);
    if (!means.count)
        return NULL;
    json_t *values = json_array(), *outliers = json_array();
    for (size_t host = 0; host < fleet->rows.count; host++) {
        const struct fleet_row *row = &fleet->rows.items[host];
        json_array_append_new(values, json_finite(row->means[at]));
        if (stands_out(row->means[at], means, figure) &&
            stands_out(row->medians[at], medians, figure)) {
            json_array_append_new(outliers, json_integer((json_int_t)host));
            VEC_PUSH(findings, describe_outlier(host, figure, row->means[at], means));
        }
    }
    return json_pack("{ss ss sf so so}", "label", figure->label, "unit", figure->unit, "median",
                     means.median, "values", values, "outliers", outliers);
}

static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static void add_setting(json_t *settings, const char *label, const json_t *value, size_t host)
{
    json_t *hosts =
        member(member(settings, label, json_object), json_string_value(value), json_array);
    json_array_append_new(hosts, json_integer((json_int_t)host));
}

static void add_settings(json_t *settings, const json_t *packed, size_t host)
{
    size_t at;
    const json_t *entry;
    json_array_foreach (json_object_get(packed, "facts"), at, entry) {
        bool is_personal = false;
        for (size_t i = 0; i < ARRAY_LEN(personal_facts); i++)
            is_personal |=
                text_equal(json_string_value(json_object_get(entry, "key")), personal_facts[i]);
        if (!is_personal)
            add_setting(settings, json_string_value(json_object_get(entry, "label")),
                        json_object_get(entry, "value"), host);
    }
    json_array_foreach (json_object_get(packed, "options"), at, entry) {
        AUTO_FREE char *label = xasprintf("--%s", json_string_value(json_array_get(entry, 0)));
        if (!text_equal(label, "--output-dir") && !text_equal(label, "--pid"))
            add_setting(settings, label, json_array_get(entry, 1), host);
    }
}

/* The settings that have more than one value, with the hosts of each. */
static json_t *pack_differences(const json_t *packed_hosts, size_t host_count)
{
    json_t *settings = json_object(), *differences = json_array(), *values, *hosts;
    for (size_t host = 0; host < host_count; host++)
        add_settings(settings, json_array_get(packed_hosts, host), host);
    const char *label, *value;
    json_object_foreach (settings, label, values) {
        if (json_object_size(values) < 2)
            continue;
        json_t *list = json_array();
        json_object_foreach (values, value, hosts)
            json_array_append_new(list, json_pack("{ss sO}", "value", value, "hosts", hosts));
        json_array_append_new(differences, json_pack("{ss so}", "label", label, "values", list));
    }
    json_decref(settings);
    return differences;
}

json_t *fleet_pack(const struct fleet *fleet, const json_t *packed_hosts, finding_list *findings)
{
    json_t *list = json_array();
    for (size_t at = 0; at < FLEET_FIGURES; at++) {
        json_t *figure = pack_figure(fleet, at, findings);
        if (figure)
            json_array_append_new(list, figure);
    }
    return json_pack("{so so}", "figures", list, "differences",
                     pack_differences(packed_hosts, fleet->rows.count));
}
