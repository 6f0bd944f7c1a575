#include "subtools/tracing/settings.h"

#include <unistd.h>

#include "lib/files.h"
#include "lib/log.h"
#include "lib/text.h"
#include "subtools/tracing/setting_text.h"
#include "subtools/tracing/tracefs.h"

/* Histograms and synthetic events can depend on each other, and come off a layer at a time. */
#define RESTORE_PASSES 4

enum kind {
    VALUE,
    FILTER,
    LIST,           /* emptied by truncating, but for triggers on functions */
    WORDS,          /* a line of flags, each written on its own */
    TRIGGERS,       /* this and the next two are added and removed one by one */
    DYNAMIC_EVENTS, /* probes and synthetic events */
    INSTANCES,
    SNAPSHOT, /* only whether its buffer is allocated */
};

struct setting {
    const char *name;
    enum kind kind;
};

struct visit {
    const char *folder;
    void (*setting)(struct visit *visit, const char *name, enum kind kind);
    json_t *found;
    const json_t *saved, *created;
    struct strlist failures;
};

/* In the order of restoring: what uses an event goes before the event. */
static const struct setting settings[] = {
    {"set_event", LIST},
    {"set_event_pid", LIST},
    {"set_event_notrace_pid", LIST},
    {"set_ftrace_filter", LIST},
    {"set_ftrace_notrace", LIST},
    {"set_ftrace_pid", LIST},
    {"set_ftrace_notrace_pid", LIST},
    {"set_graph_function", LIST},
    {"set_graph_notrace", LIST},
    {"stack_trace_filter", LIST},
    {"instances", INSTANCES},
    {"dynamic_events", DYNAMIC_EVENTS},
    {"kprobe_events", DYNAMIC_EVENTS}, /* part of the above since Linux 5.0 */
    {"uprobe_events", DYNAMIC_EVENTS},
    {"snapshot", SNAPSHOT},
    {"buffer_subbuf_size_kb", VALUE},
    {"buffer_size_kb", VALUE},
    {"buffer_percent", VALUE},
    {"trace_clock", VALUE},
    {"tracing_cpumask", VALUE},
    {"tracing_thresh", VALUE},
    {"max_graph_depth", VALUE},
    {"saved_cmdlines_size", VALUE},
    {"function_profile_enabled", VALUE},
    {"osnoise/options", WORDS},
    {"current_tracer", VALUE},
    {"tracing_on", VALUE},
};

static const char *const value_folders[] = {"options", "osnoise", "hwlat_detector"};
static const char *const sysctls[] = {"ftrace_enabled", "stack_tracer_enabled"};

static json_t *array_of(const struct strlist *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_string(list->items[i]));
    return array;
}

static bool array_has(const json_t *array, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), wanted))
            return true;
    return false;
}

static const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

/* The file is as long as the snapshot, so only its head is read. */
static json_t *read_snapshot_state(const char *path)
{
    char head[2048];
    if (!file_read_head(path, head, sizeof(head)))
        return NULL;
    return json_string(strstr(head, "Snapshot is freed") ? "0" : "1");
}

/* NULL if it cannot be read. */
static json_t *read_setting(const char *folder, const char *name, enum kind kind)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO(strlist_free) struct strlist entries = {0};
    if (kind == SNAPSHOT)
        return read_snapshot_state(path);
    if (kind == INSTANCES)
        return folder_list(path, &entries) ? array_of(&entries) : NULL;

    AUTO_FREE char *shown = tracefs_get(folder, name);
    if (!shown)
        return NULL;
    if (kind == VALUE || kind == FILTER) {
        AUTO_FREE char *value = kind == VALUE ? setting_value(shown) : setting_filter(shown);
        return json_string(value);
    }
    if (kind == WORDS)
        strlist_add_items(&entries, shown);
    else
        setting_entries(shown, &entries);
    return array_of(&entries);
}

static void visit_in(struct visit *visit, const char *parent, const char *file, enum kind kind)
{
    AUTO_FREE char *name = path_join(parent, file);
    visit->setting(visit, name, kind);
}

static void list_below(const struct visit *visit, const char *name, struct strlist *children)
{
    AUTO_FREE char *path = path_join(visit->folder, name);
    AUTO(strlist_free) struct strlist names = {0};
    folder_list(path, &names);
    for (size_t i = 0; i < names.count; i++)
        strlist_addf(children, "%s/%s", name, names.items[i]);
}

/* A group's filter overwrites those of its events, so it comes first. */
static void visit_events(struct visit *visit)
{
    AUTO(strlist_free) struct strlist groups = {0};
    list_below(visit, "events", &groups);
    for (size_t g = 0; g < groups.count; g++) {
        AUTO(strlist_free) struct strlist events = {0};
        visit_in(visit, groups.items[g], "filter", FILTER);
        list_below(visit, groups.items[g], &events);
        for (size_t e = 0; e < events.count; e++) {
            visit_in(visit, events.items[e], "filter", FILTER);
            visit_in(visit, events.items[e], "trigger", TRIGGERS);
        }
    }
}

static void visit_all(struct visit *visit)
{
    visit_events(visit);

    AUTO(strlist_free) struct strlist values = {0};
    for (size_t i = 0; i < ARRAY_LEN(value_folders); i++)
        list_below(visit, value_folders[i], &values);
    for (size_t i = 0; i < values.count; i++)
        if (!text_equal(values.items[i], "osnoise/options"))
            visit->setting(visit, values.items[i], VALUE);

    const char *tracing_folder = visit->folder;
    visit->folder = "/proc/sys";
    for (size_t i = 0; i < ARRAY_LEN(sysctls); i++)
        visit_in(visit, "kernel", sysctls[i], VALUE);
    visit->folder = tracing_folder;

    for (size_t i = 0; i < ARRAY_LEN(settings); i++)
        visit->setting(visit, settings[i].name, settings[i].kind);

    /* The size reads X when the CPUs' buffers differ. */
    const json_t *known = visit->saved ? visit->saved : visit->found;
    AUTO(strlist_free) struct strlist cpus = {0};
    if (text_equal(text_of(json_object_get(known, "buffer_size_kb")), "X"))
        list_below(visit, "per_cpu", &cpus);
    for (size_t i = 0; i < cpus.count; i++)
        visit_in(visit, cpus.items[i], "buffer_size_kb", VALUE);
}

static bool is_unset_on_event(const json_t *value, enum kind kind)
{
    return (kind == FILTER && text_equal(text_of(value), "0")) ||
           (kind == TRIGGERS && !json_array_size(value));
}

static void save_setting(struct visit *visit, const char *name, enum kind kind)
{
    json_auto_t *value = read_setting(visit->folder, name, kind);
    if (value && !is_unset_on_event(value, kind))
        json_object_set(visit->found, name, value);
}

json_t *settings_save(const char *folder)
{
    struct visit visit = {.folder = folder, .setting = save_setting, .found = json_object()};
    visit_all(&visit);
    return visit.found;
}

json_t *settings_created(const char *folder, const json_t *saved)
{
    json_t *created = json_object();
    for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
        const struct setting *setting = &settings[i];
        if (setting->kind != INSTANCES && setting->kind != DYNAMIC_EVENTS)
            continue;
        json_auto_t *now = read_setting(folder, setting->name, setting->kind);
        for (size_t at = json_array_size(now); at-- > 0;)
            if (array_has(json_object_get(saved, setting->name), json_array_get(now, at)))
                json_array_remove(now, at);
        if (json_array_size(now))
            json_object_set(created, setting->name, now);
    }
    return created;
}

static void check(struct visit *visit, bool done, const char *name, const char *text)
{
    if (!done)
        strlist_addf(&visit->failures, "%s (\"%s\": %m)", name, text);
}

static void remove_entry(struct visit *visit, const char *name, enum kind kind, const char *entry)
{
    if (kind == INSTANCES) {
        AUTO_FREE char *path = xasprintf("%s/%s/%s", visit->folder, name, entry);
        check(visit, rmdir(path) == 0, name, entry);
        return;
    }
    AUTO_FREE char *removal = kind == DYNAMIC_EVENTS ? setting_dynamic_event_removal(entry)
                                                     : setting_trigger_removal(entry);
    check(visit, tracefs_append(visit->folder, name, removal), name, removal);
}

static void remove_new_entries(struct visit *visit, const char *name, enum kind kind,
                               const json_t *now)
{
    const json_t *before = json_object_get(visit->saved, name);
    bool may_be_foreign = visit->created && (kind == INSTANCES || kind == DYNAMIC_EVENTS);
    for (size_t at = json_array_size(now); at-- > 0;) {
        const json_t *entry = json_array_get(now, at);
        if (!array_has(before, entry) &&
            (!may_be_foreign || array_has(json_object_get(visit->created, name), entry)))
            remove_entry(visit, name, kind, text_of(entry));
    }
}

static void add_missing_entries(struct visit *visit, const char *name, const json_t *now)
{
    const json_t *before = json_object_get(visit->saved, name);
    for (size_t at = 0; at < json_array_size(before); at++) {
        const char *entry = text_of(json_array_get(before, at));
        if (!array_has(now, json_array_get(before, at)))
            check(visit, tracefs_append(visit->folder, name, entry), name, entry);
    }
}

static void restore_list(struct visit *visit, const char *name)
{
    check(visit, tracefs_set(visit->folder, name, ""), name, "");
    json_auto_t *left = read_setting(visit->folder, name, LIST);
    remove_new_entries(visit, name, LIST, left);
    add_missing_entries(visit, name, left);
}

static void restore_setting(struct visit *visit, const char *name, enum kind kind)
{
    const json_t *before = json_object_get(visit->saved, name);
    if (!before && kind != FILTER && kind != TRIGGERS)
        return;
    json_auto_t *now = read_setting(visit->folder, name, kind);
    if (!now || (before ? json_equal(now, before) : is_unset_on_event(now, kind)))
        return;

    const char *value = before ? text_of(before) : "0";
    switch (kind) {
    case VALUE:
    case FILTER:
    case SNAPSHOT:
        if (!text_equal(value, "X"))
            check(visit, tracefs_set(visit->folder, name, value), name, value);
        break;
    case LIST:
        restore_list(visit, name);
        break;
    case WORDS:
        add_missing_entries(visit, name, now);
        break;
    case TRIGGERS:
    case DYNAMIC_EVENTS:
    case INSTANCES:
        remove_new_entries(visit, name, kind, now);
        if (kind != INSTANCES)
            add_missing_entries(visit, name, now);
        break;
    }
}

/* A tracer left running while its filter is emptied would trace every function. */
static void quieten(const char *folder, const json_t *saved)
{
    AUTO_FREE char *tracer = tracefs_get(folder, "current_tracer");
    tracefs_set(folder, "tracing_on", "0");
    if (tracer && !text_equal(tracer, text_of(json_object_get(saved, "current_tracer"))))
        tracefs_set(folder, "current_tracer", "nop");
}

enum status settings_restore(const char *folder, const json_t *saved, const json_t *created)
{
    struct visit visit = {
        .folder = folder, .setting = restore_setting, .saved = saved, .created = created};
    for (int pass = 0; pass == 0 || (visit.failures.count && pass < RESTORE_PASSES); pass++) {
        strlist_free(&visit.failures);
        quieten(folder, saved);
        visit_all(&visit);
    }
    if (!visit.failures.count)
        return STATUS_OK;
    AUTO_FREE char *failures = strlist_join(&visit.failures, ", ");
    strlist_free(&visit.failures);
    log_error("cannot put back the tracer's %s; end whatever still uses the tracer, and run "
              "kerneltools-stop again",
              failures);
    return STATUS_FAILED;
}
