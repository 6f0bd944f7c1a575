#include "subtools/speed_select/restore.h"

#include "lib/files.h"
#include "lib/log.h"
#include "lib/sysroot.h"
#include "lib/text.h"
#include "subtools/speed_select/output.h"
#include "subtools/speed_select/program.h"
#include "subtools/speed_select/state.h"

#define DIFFERENCES_NAMED 6

/* A default is restored by leaving the flag out, since some machines refuse -e and -w. */
static const struct class_field {
    const char *key, *flag, *by_default;
} class_fields[] = {
    {"epp", "-e", "0"},
    {"clos-proportional-priority", "-w", "0"},
    {"clos-min", "-n", "0 MHz"},
    {"clos-max", "-m", "Max Turbo frequency"},
};

json_t *sst_save(struct subtool_run *run, json_t *domains)
{
    return json_pack("{sO so so}", "domains", domains, "classes", sst_read_classes(run), "cpus",
                     sst_read_cpus(run));
}

/* What was never read, or belongs to a CPU that has gone offline since, does not differ. */
static bool differs(const json_t *before, const json_t *records_now, const char *id,
                    const char *key)
{
    const json_t *now = sst_find(records_now, id, sst_field(before, id));
    return now && sst_field(before, key)[0] &&
           !text_equal(sst_field(before, key), sst_field(now, key));
}

/* What brings a domain's feature back, or NULL if nothing is needed. Enabling goes without -a,
 * which would rewrite the classes; core-power's priority type can only be set by enabling. */
static char *feature_command(const json_t *before, const json_t *now, const char *feature)
{
    bool was_enabled = text_equal(sst_field(before, feature), "enabled");
    bool changed = differs(before, now, "domain", feature);
    if (!text_equal(feature, "core-power"))
        return changed ? xasprintf("%s %s", feature, was_enabled ? "enable" : "disable -a") : NULL;
    if (!changed && !differs(before, now, "domain", "priority-type"))
        return NULL;
    return xasprintf("core-power %s%s", was_enabled ? "enable" : "disable",
                     text_equal(sst_field(before, "priority-type"), "ordered") ? " -p 1" : "");
}

/* One call serves if every domain needs the same, and also reaches those that have no CPU. */
static void restore_feature(struct subtool_run *run, const json_t *domains, const json_t *now,
                            const char *feature)
{
    AUTO(strlist_free) struct strlist addressed = {0};
    AUTO(strlist_free) struct strlist distinct = {0};
    bool all_need_one = true;
    for (size_t i = 0; i < json_array_size(domains); i++) {
        const json_t *domain = json_array_get(domains, i);
        AUTO_FREE char *command = feature_command(domain, now, feature);
        all_need_one &= command != NULL;
        if (command && !strlist_contains(&distinct, command))
            strlist_add(&distinct, command);
        if (command && sst_field(domain, "cpu")[0])
            strlist_addf(&addressed, "-c %s %s", sst_field(domain, "cpu"), command);
    }
    const struct strlist *commands = all_need_one && distinct.count == 1 ? &distinct : &addressed;
    for (size_t i = 0; i < commands->count; i++)
        free(sst_run(run, commands->items[i]));
}

static void restore_class(struct subtool_run *run, int number, const json_t *before,
                          const json_t *now)
{
    AUTO(strbuf_free) struct strbuf command = {0};
    strbuf_printf(&command, "-c %s core-power config -c %d", sst_field(before, "cpu"), number);
    bool changed = false;
    for (size_t i = 0; i < ARRAY_LEN(class_fields); i++) {
        const char *value = sst_field(before, class_fields[i].key);
        if (value[0] && !text_equal(value, class_fields[i].by_default))
            strbuf_printf(&command, " %s %ld", class_fields[i].flag, strtol(value, NULL, 10));
        changed |= differs(before, now, "domain", class_fields[i].key);
    }
    if (changed && sst_field(before, "cpu")[0])
        free(sst_run(run, strbuf_text(&command)));
}

static void restore_classes(struct subtool_run *run, const json_t *classes)
{
    json_auto_t *now = sst_read_classes(run);
    for (int number = 0; number < SST_CLASS_COUNT; number++) {
        const json_t *domains = json_array_get(classes, number);
        for (size_t i = 0; i < json_array_size(domains); i++)
            restore_class(run, number, json_array_get(domains, i), json_array_get(now, number));
    }
}

/* Older kernels refuse a minimum above the maximum, so the minimum is written again after it. */
static void restore_limits(const json_t *cpu, const json_t *now)
{
    for (size_t step = 0; step < 3; step++) {
        const char *limit = sst_cpufreq_limits[step % 2];
        AUTO_FREE char *path = sysroot_path(SST_CPUFREQ_FILE, sst_field(cpu, "cpu"), limit);
        if (differs(cpu, now, "cpu", limit) && !file_set(path, sst_field(cpu, limit)))
            log_detail("cannot write %s: %m", path);
    }
}

static void restore_cpus(struct subtool_run *run, const json_t *cpus)
{
    json_auto_t *now = sst_read_cpus(run);
    struct cpuset members[SST_CLASS_COUNT] = {0};
    for (size_t i = 0; i < json_array_size(cpus); i++) {
        const json_t *cpu = json_array_get(cpus, i);
        int64_t number, clos;
        if (!text_to_int(sst_field(cpu, "cpu"), &number))
            continue;
        if (differs(cpu, now, "cpu", "clos") && text_to_int(sst_field(cpu, "clos"), &clos) &&
            clos >= 0 && clos < SST_CLASS_COUNT)
            cpuset_add(&members[clos], (int)number);
        restore_limits(cpu, now);
    }
    for (int clos = 0; clos < SST_CLASS_COUNT; clos++) {
        AUTO_FREE char *command = xasprintf("core-power assoc -c %d", clos);
        json_decref(sst_query_cpus(run, &members[clos], command));
    }
}

static void add_differences(struct strlist *found, const char *prefix, const json_t *before,
                            const json_t *now, const char *id)
{
    for (size_t i = 0; i < json_array_size(before); i++) {
        json_t *record = json_array_get(before, i), *value;
        /* The priority type means nothing while core-power is off. */
        bool off = text_equal(sst_field(record, "core-power"), "disabled");
        const char *key;
        json_object_foreach (record, key, value)
            if (found->count < DIFFERENCES_NAMED && differs(record, now, id, key) &&
                !text_equal(key, "cpu") && !(off && text_equal(key, "priority-type")))
                strlist_addf(found, "%s%s %s (was %s)", prefix, sst_field(record, id), key,
                             json_string_value(value));
    }
}

static enum status verify(struct subtool_run *run, const json_t *saved)
{
    json_auto_t *domains = sst_read_features(run, NULL);
    if (!domains)
        return STATUS_FAILED;
    json_auto_t *classes = sst_read_classes(run), *cpus = sst_read_cpus(run);
    AUTO(strlist_free) struct strlist found = {0};
    add_differences(&found, "", json_object_get(saved, "domains"), domains, "domain");
    for (int number = 0; number < SST_CLASS_COUNT; number++) {
        AUTO_FREE char *prefix = xasprintf("class %d of ", number);
        add_differences(&found, prefix, json_array_get(json_object_get(saved, "classes"), number),
                        json_array_get(classes, number), "domain");
    }
    add_differences(&found, "CPU ", json_object_get(saved, "cpus"), cpus, "cpu");
    if (!found.count)
        return STATUS_OK;
    AUTO_FREE char *list = strlist_join(&found, ", ");
    log_error("cannot put back %s; run kerneltools-stop again, set them with " SST_PROGRAM
              ", or reboot",
              list);
    return STATUS_FAILED;
}

enum status sst_restore(struct subtool_run *run, const json_t *saved)
{
    for (size_t i = 0; i < ARRAY_LEN(sst_features); i++) {
        json_auto_t *now = sst_read_features(run, NULL); /* each step may move the next feature */
        if (!now)
            return STATUS_FAILED;
        restore_feature(run, json_object_get(saved, "domains"), now, sst_features[i]);
    }
    restore_classes(run, json_object_get(saved, "classes"));
    restore_cpus(run, json_object_get(saved, "cpus"));
    return verify(run, saved);
}
