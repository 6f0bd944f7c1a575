#include "subtools/speed_select/state.h"

#include "lib/log.h"
#include "lib/sysroot.h"
#include "lib/text.h"
#include "subtools/speed_select/output.h"
#include "subtools/speed_select/program.h"

const char *const sst_features[] = {"turbo-freq", "base-freq", "core-power"};
const char *const sst_cpufreq_limits[] = {"scaling_min_freq", "scaling_max_freq"};

static void copy_field(json_t *to, const char *key, const json_t *from, const char *from_key)
{
    if (sst_field(from, from_key)[0])
        json_object_set(to, key, json_object_get(from, from_key));
}

static void add_feature_lines(char *output, struct strlist *lines)
{
    for (char *line; lines && (line = strsep(&output, "\n"));)
        if (strstr(line, "speed-select") && strchr(line, ':') && !strlist_contains(lines, line))
            strlist_add(lines, line);
}

/* Adds the domains that are at this level; `levels` is empty if the tool knows none. */
static void add_domains(json_t *domains, const char *info, const json_t *levels, const char *level)
{
    json_auto_t *records = sst_parse_output(info);
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        const json_t *current = sst_find(levels, "domain", sst_field(record, "domain"));
        if (current && !text_equal(sst_field(current, "get-config-current_level"), level))
            continue;
        json_auto_t *domain = json_object();
        for (size_t i = 0; i < ARRAY_LEN(sst_features); i++) {
            AUTO_FREE char *key = xasprintf("speed-select-%s", sst_features[i]);
            copy_field(domain, sst_features[i], record, key);
        }
        if (!json_object_size(domain) || sst_find(domains, "domain", sst_field(record, "domain")))
            continue;
        copy_field(domain, "domain", record, "domain");
        copy_field(domain, "cpu", record, "cpu");
        if (!json_array_size(levels) && text_equal(sst_field(domain, "base-freq"), "enabled") &&
            text_equal(sst_field(domain, "turbo-freq"), "unsupported"))
            json_object_set_new(domain, "no-driver", json_true());
        json_array_append(domains, domain);
    }
}

/* Whether classes are in force is told best by `core-power info`. */
static void add_core_power(struct subtool_run *run, json_t *domains)
{
    json_auto_t *records = sst_query(run, "core-power info");
    size_t index;
    json_t *domain;
    json_array_foreach (domains, index, domain) {
        const json_t *record = sst_find(records, "domain", sst_field(domain, "domain"));
        copy_field(domain, "core-power", record, "clos-enable-status");
        copy_field(domain, "priority-type", record, "priority-type");
    }
}

static void explain_absence(const char *output)
{
    AUTO_FREE char *said = sst_complaint(output);
    if (strstr(said, "as root"))
        log_error(SST_PROGRAM " says \"%s\"; use sudo", said);
    else
        log_error("Speed Select is not available on this machine: " SST_PROGRAM " says \"%s\"; "
                  "on a Xeon that has it load the isst_if drivers, and elsewhere leave it out of "
                  "--subtools",
                  said);
}

json_t *sst_read_features(struct subtool_run *run, struct strlist *lines)
{
    json_auto_t *levels = sst_query(run, "perf-profile get-config-current-level");
    AUTO(strlist_free) struct strlist in_use = {0};
    for (size_t i = 0; i < json_array_size(levels); i++)
        strlist_add_items(&in_use,
                          sst_field(json_array_get(levels, i), "get-config-current_level"));
    if (!in_use.count)
        strlist_add(&in_use, "0");

    json_auto_t *domains = json_array();
    for (size_t i = 0; i < in_use.count; i++) {
        AUTO_FREE char *arguments = xasprintf("perf-profile info -l %s", in_use.items[i]);
        AUTO_FREE char *info = sst_run(run, arguments);
        add_domains(domains, info, levels, in_use.items[i]);
        if (!json_array_size(domains)) {
            explain_absence(info);
            return NULL;
        }
        add_feature_lines(info, lines);
    }
    add_core_power(run, domains);
    return json_incref(domains);
}

json_t *sst_read_classes(struct subtool_run *run)
{
    json_t *classes = json_array();
    for (int number = 0; number < SST_CLASS_COUNT; number++)
        json_array_append_new(classes, sst_query(run, "core-power get-config -c %d", number));
    return classes;
}

json_t *sst_read_cpus(struct subtool_run *run)
{
    struct cpuset online = {0};
    cpuset_read(&online, "online");
    json_auto_t *classes = sst_query_cpus(run, &online, "core-power get-assoc");
    json_t *cpus = json_array();
    CPUSET_FOREACH (number, &online) {
        AUTO_FREE char *name = xasprintf("%d", number);
        json_t *cpu = json_pack("{ss}", "cpu", name);
        copy_field(cpu, "clos", sst_find(classes, "cpu", name), "clos");
        for (size_t i = 0; i < ARRAY_LEN(sst_cpufreq_limits); i++) {
            AUTO_FREE char *limit = sysroot_text(SST_CPUFREQ_FILE, name, sst_cpufreq_limits[i]);
            json_object_set_new(cpu, sst_cpufreq_limits[i], json_string(limit));
        }
        json_array_append_new(cpus, cpu);
    }
    return cpus;
}
