#include "subtools/speed_select/output.h"

#include <ctype.h>

#include "lib/text.h"

static bool is_numbered(const char *word, const char *prefix)
{
    return text_starts_with(word, prefix) && isdigit((unsigned char)word[strlen(prefix)]);
}

/* The headings that place a record; true if `word` is one. */
static bool take_heading(json_t *records, const char *word)
{
    if (is_numbered(word, "package-")) {
        json_array_append_new(records, json_pack("{ss}", "domain", word));
        return true;
    }
    json_t *record = json_array_get(records, json_array_size(records) - 1);
    if (is_numbered(word, "die-") || is_numbered(word, "powerdomain-")) {
        AUTO_FREE char *domain = xasprintf("%s:%s", sst_field(record, "domain"), word);
        json_object_set_new(record, "domain", json_string(domain));
        return true;
    }
    if (is_numbered(word, "cpu-")) {
        json_object_set_new(record, "cpu", json_string(word + strlen("cpu-")));
        return true;
    }
    return false;
}

json_t *sst_parse_output(const char *text)
{
    json_t *records = json_array();
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *key;
        do
            key = text_trim(strsep(&line, ":"));
        while (take_heading(records, key) && line);
        json_t *record = json_array_get(records, json_array_size(records) - 1);
        if (line && !json_object_get(record, key))
            json_object_set_new(record, key, json_string(text_trim(line)));
    }
    return records;
}

const char *sst_field(const json_t *record, const char *key)
{
    const char *value = json_string_value(json_object_get(record, key));
    return value ? value : "";
}

json_t *sst_find(const json_t *records, const char *key, const char *value)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        if (text_equal(sst_field(json_array_get(records, i), key), value))
            return json_array_get(records, i);
    return NULL;
}
