#include "collect/preflight.h"

#include <errno.h>
#include <unistd.h>

#include "collect/earlier_run.h"
#include "collect/host.h"
#include "collect/surroundings.h"
#include "lib/files.h"
#include "lib/log.h"
#include "lib/text.h"
#include "lib/version.h"
#include "runs/manifest.h"

static json_t *describe_host(const struct options *options)
{
    json_t *host = host_describe();
    AUTO_FREE char *role = surroundings_role(options);
    const char *label = getenv("RS_CS_LABEL");
    if (*role)
        json_set_text(host, "role", role);
    if (label && *label)
        json_set_text(host, "label", label);
    return host;
}

static json_t *list_subtools(const struct start_request *request)
{
    json_t *entries = json_array();
    for (const struct subtool *const *subtool = request->registry; *subtool; subtool++)
        if (strlist_contains(options_list(request->options, "subtools"), (*subtool)->name))
            json_array_append_new(entries, json_pack("{ss ss ss ss s{}}", "name", (*subtool)->name,
                                                     "backend", "external", "status", "running",
                                                     "message", "", "details"));
    return entries;
}

void preflight_prepare(struct session *session, const struct start_request *request)
{
    json_t *manifest = json_pack("{si ss ss}", "format-version", MANIFEST_FORMAT_VERSION, "version",
                                 KERNELTOOLS_VERSION, "state", "starting");
    if (request->command)
        json_set_text(manifest, "command", request->command);
    json_object_set_new(manifest, "options", options_to_json(request->options, false));
    json_object_set_new(manifest, "subtools", list_subtools(request));
    json_object_set_new(manifest, "phases", json_array());
    json_object_set_new(manifest, "clocks", json_pack("[o]", host_read_clocks("start")));
    json_object_set_new(manifest, "host", describe_host(request->options));
    json_object_set_new(manifest, "topology", host_read_topology());
    session_set_manifest(session, manifest);
    session_add_runs(session, request->registry, request->options);
}

static bool proc_is_ours(void)
{
    char text[32] = "";
    int64_t pid;
    return readlink("/proc/self", text, sizeof text - 1) > 0 && text_to_int(text, &pid) &&
           pid == getpid();
}

bool preflight_machine(const struct options *options)
{
    if (!proc_is_ours()) {
        log_error("/proc is missing or shows another pid namespace, so collectors could not be "
                  "found again; mount it: mount -t proc proc /proc");
        return false;
    }
    uint64_t bytes;
    if (surroundings_free_space(&bytes) &&
        (double)bytes < options_number(options, "min-free-space")) {
        log_error("only %.1f MiB of space is free in the run's folder, and --min-free-space is %s; "
                  "make room, lower that, or choose another --output-dir",
                  (double)bytes / (1 << 20), options_text(options, "min-free-space"));
        return false;
    }
    return true;
}

void preflight_subtools(struct session *session)
{
    VEC_FOREACH (run, &session->runs) {
        run->manifest = NULL;
        session_call(run, run->subtool->check);
        run->manifest = session->manifest;
    }
}

/* Enters the run's folder, or the one in which it would be created. */
static bool check_folder(const char *folder)
{
    AUTO_FREE char *nearest = xstrdup(folder);
    bool entered;
    while (!(entered = chdir(nearest) == 0) && errno == ENOENT && !text_equal(nearest, ".")) {
        char *parent = path_folder(nearest);
        free(nearest);
        nearest = parent;
    }
    if (!entered || eaccess(".", W_OK) != 0) {
        log_error("cannot write in %s: %m; choose another --output-dir", nearest);
        return false;
    }
    return !text_equal(nearest, folder) || !earlier_run_blocks();
}

enum status lifecycle_check(const struct start_request *request)
{
    if (surroundings_role_refuses(request->options))
        return STATUS_REFUSED;
    surroundings_settle();
    surroundings_keep_to_housekeeping(true);
    bool usable = check_folder(options_text(request->options, "output-dir"));
    usable &= preflight_machine(request->options);

    AUTO(session_free) struct session session;
    session_init(&session);
    preflight_prepare(&session, request);
    preflight_subtools(&session);
    enum status status = session_report(&session, "would work", false);
    return usable ? status : STATUS_FAILED;
}
