#include "views/html/html.h"

#include <inttypes.h>

#include "lib/json.h"
#include "lib/log.h"
#include "lib/text.h"
#include "lib/version.h"
#include "views/html/comparison_pack.h"
#include "views/html/fleet.h"
#include "views/html/host_pack.h"
#include "views/html/page.h"
#include "views/html/profile_pack.h"
#include "views/html/readings_pack.h"

/* Bytes of encoded data; with the scripts, the page stays below 10 MB. */
#define DATA_ROOM 9500000
#define LEAST_PROFILE_ROOM 2000000
#define PLAIN_FUNCTIONS 20

struct report {
    const struct html_request *request;
    struct host *hosts; /* the baseline's come last */
    size_t host_count;
    struct profile profile;
    struct aggregate measured, baseline;
    struct function_table functions;
    finding_list findings;
    struct fleet fleet;
    json_t *packed_hosts;
    struct strbuf binary;
};

/* A host's readings are packed and dropped at once, so memory does not grow with the fleet. */
static enum status add_host(struct report *report, size_t index, struct pci_names *pci)
{
    const struct html_request *request = report->request;
    struct host *host = &report->hosts[index];
    host->is_baseline = index >= request->run_count;
    host->run = host->is_baseline ? &request->baseline_runs[index - request->run_count]
                                  : &request->runs[index];
    if (report->host_count > 1)
        log_progress("reading %s (%zu of %zu)", host->run->name, index + 1, report->host_count);
    log_set_muted(request->logs.quiet);
    enum status status =
        host_read(host, request, host->is_baseline ? &report->baseline : &report->measured);
    log_set_muted(false);
    json_t *packed = host_pack(host, pci);
    readings_pack(&host->readings, host->time.begin, report->host_count, packed, &report->binary);
    findings_seek(
        &(struct inquiry){host, index, &report->profile, &report->functions, &report->findings},
        packed);
    if (!host->is_baseline)
        fleet_add(&report->fleet, host);
    json_array_append_new(report->packed_hosts, packed);
    return status;
}

/* A page is worth having while anything is left to show. A filter that no profile could answer is
 * a mistake, though, whatever the logs gave. */
static enum status add_hosts(struct report *report)
{
    struct pci_names *pci = pci_names_new();
    bool has_data = false, has_fault = false, misused = false;
    for (size_t i = 0; i < report->host_count; i++) {
        struct host *host = &report->hosts[i];
        enum status status = add_host(report, i, pci);
        if (!host->is_baseline)
            has_data |=
                status == STATUS_OK || host->samples.present || host->readings.metrics.count;
        has_fault |= status != STATUS_OK;
        misused |= status == STATUS_USAGE;
        readings_free(&host->readings);
    }
    pci_names_delete(pci);
    if (misused && (!has_data || !report->measured.runs.count))
        return STATUS_USAGE;
    return !has_data ? STATUS_FAILED : has_fault ? STATUS_PARTIAL : STATUS_OK;
}

static json_t *pack_paths(const struct strlist *paths, const struct run *runs, size_t count)
{
    if (paths)
        return json_printables(paths);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, host_pack_path(&runs[i]));
    return list;
}

static json_t *pack_filters(const struct options *options)
{
    json_t *filters = json_object();
    for (const struct option_spec *spec = filter_option_group.specs; options && spec->name;
         spec++) {
        json_t *value = NULL;
        if (spec->kind == OPTION_SWITCH)
            value = options_switch(options, spec->name) ? json_true() : NULL;
        else if (options_text(options, spec->name))
            value = spec->kind == OPTION_REPEATED
                        ? json_printables(options_list(options, spec->name))
                        : json_printable(options_text(options, spec->name));
        if (value)
            json_object_set_new(filters, spec->name, value);
    }
    return filters;
}

static char *choose_title(const struct html_request *request)
{
    const struct run *run = &request->runs[0];
    const char *command = json_string_value(json_object_get(run->manifest, "command"));
    AUTO_FREE char *usual = request->run_count > 1 ? xasprintf("%zu hosts", request->run_count)
                            : command              ? xasprintf("%s on %s", command, run->label)
                                                   : xstrdup(run->label);
    const char *title = request->title ? request->title : usual;
    return text_printable(title);
}

static char *encode_report(struct report *report, const char *title)
{
    const struct html_request *request = report->request;
    json_t *json = json_pack("{ss ss so so sO}", "title", title, "version", KERNELTOOLS_VERSION,
                             "filters", pack_filters(request->filters), "paths",
                             pack_paths(request->paths, request->runs, request->run_count), "hosts",
                             report->packed_hosts);
    if (request->run_count > 1)
        json_object_set_new(json, "fleet",
                            fleet_pack(&report->fleet, report->packed_hosts, &report->findings));
    if (request->baseline_count) {
        json_t *comparison = comparison_pack(request, &report->baseline, &report->measured);
        json_object_set_new(
            comparison, "paths",
            pack_paths(request->baseline_paths, request->baseline_runs, request->baseline_count));
        json_object_set_new(json, "comparison", comparison);
    }
    json_object_set_new(json, "findings", findings_pack(&report->findings));
    char *text = pack_encode(json, &report->binary);
    json_decref(json);
    return text;
}

static void describe_findings(const struct report *report, struct strlist *lines)
{
    VEC_FOREACH (finding, &report->findings) {
        const struct host *host = &report->hosts[finding->host];
        AUTO_FREE char *line =
            finding_describe(finding, report->request->run_count > 1 ? host->run->label : NULL);
        if (!host->is_baseline)
            strlist_add(lines, line);
    }
}

static int compare_by_self(const void *a, const void *b)
{
    const struct function *x = *(const struct function *const *)a;
    const struct function *y = *(const struct function *const *)b;
    return x->self != y->self ? COMPARE(y->self, x->self) : COMPARE(x, y);
}

/* CI servers and mail programs often block scripts. */
static char *plain_summary(const struct report *report)
{
    struct strlist lines = {0};
    describe_findings(report, &lines);
    VEC(const struct function *) ranked = {0};
    VEC_FOREACH (function, &report->functions.functions)
        if (function->self)
            VEC_PUSH(&ranked, function);
    VEC_SORT(&ranked, compare_by_self);
    for (size_t i = 0; i < ranked.count && i < PLAIN_FUNCTIONS; i++)
        strlist_addf(&lines, "%10" PRIu64 " samples  %s", ranked.items[i]->self,
                     ranked.items[i]->name);
    char *text = strlist_join(&lines, "\n");
    VEC_FREE(&ranked);
    strlist_free(&lines);
    return text;
}

static void write_page(struct report *report, struct writer *output)
{
    function_table_count(&report->functions, &report->measured);
    AUTO_FREE char *title = choose_title(report->request);
    AUTO_FREE char *data = encode_report(report, title);
    AUTO_FREE char *plain = plain_summary(report);
    size_t used = strlen(data) + strlen(plain);
    AUTO_FREE char *profile =
        profile_pack(report->hosts, report->host_count, &report->profile, &report->functions,
                     used < DATA_ROOM - LEAST_PROFILE_ROOM ? DATA_ROOM - used : LEAST_PROFILE_ROOM);
    page_write(&(struct page_parts){title, plain, data, profile}, output);
    if (report->request->findings)
        describe_findings(report, report->request->findings);
}

static void free_report(struct report *report)
{
    for (size_t i = 0; i < report->host_count; i++)
        host_free(&report->hosts[i]);
    free(report->hosts);
    aggregate_free(&report->measured);
    aggregate_free(&report->baseline);
    function_table_free(&report->functions);
    profile_free(&report->profile);
    findings_free(&report->findings);
    VEC_FREE(&report->fleet.rows);
    json_decref(report->packed_hosts);
    strbuf_free(&report->binary);
}

enum status html_write(const struct html_request *request, struct writer *output)
{
    struct report report = {
        .request = request,
        .host_count = request->run_count + request->baseline_count,
        .measured.profile = &report.profile,
        .baseline.profile = &report.profile,
        .packed_hosts = json_array(),
    };
    report.hosts = xcalloc(report.host_count, sizeof(*report.hosts));
    enum status status = add_hosts(&report);
    if (status_has_result(status)) {
        write_page(&report, output);
        status = status_worse(status, writer_commit(output));
    } else {
        writer_abandon(output);
    }
    free_report(&report);
    return status;
}
