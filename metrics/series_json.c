#include "metrics/series_json.h"

#include <jansson.h>

#include "lib/json.h"

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_utf8(text));
}

static void set_id(json_t *object, const char *key, int id)
{
    if (id != METRIC_NO_ID)
        json_object_set_new(object, key, json_sprintf("%d", id));
}

/* Frees the object. */
static void append_members(struct strbuf *out, json_t *object)
{
    AUTO_FREE char *text = json_dumps(object, JSON_EMBED);
    if (!text)
        out_of_memory();
    strbuf_puts(out, text);
    json_decref(object);
}

void series_json_append(struct strbuf *out, const struct metric_desc *desc,
                        const struct metric_names *names)
{
    json_t *described = json_object(), *named = json_object();
    set_text(described, "source", desc->source);
    set_text(described, "class", desc->class_name);
    set_text(described, "type", desc->type);
    set_text(described, "default-aggregation", desc->aggregation);
    set_text(named, "function", names->function);
    set_text(named, "cmd", names->cmd);
    set_id(named, "cpu", names->cpu);
    set_id(named, "core", names->core);
    set_id(named, "thread", names->thread);
    set_id(named, "die", names->die);
    set_id(named, "node", names->node);
    set_id(named, "package", names->package);
    append_members(out, json_pack("{s:o,s:o}", "desc", described, "names", named));
}

void series_json_append_text(struct strbuf *out, const char *key, const char *text)
{
    json_t *object = json_object();
    set_text(object, key, text);
    append_members(out, object);
}
