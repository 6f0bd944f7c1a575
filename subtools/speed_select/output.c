#include "subtools/speed_select/output.h"

#include <ctype.h>

#include "lib/text.h"

static bool is_numbered(const char *word, const char *prefix)
{
    return text_starts_with(word, prefix) && isdigit((unsigned char)word[strlen(prefix)]);
}

/* Results that come before any heading are about the machine as a whole. */
static json_t *last_record(json_t *records)
{
    if (!json_array_size(records))
        json_array_append_new(records, json_pack("{ss}", "domain", "the machine"));
    return json_array_get(records, json_array_size(records) - 1);
}

/* The headings that place a record; true if `word` is one. */
static bool take_heading(json_t *records, const char *word)
{
    if (is_numbered(word, "package-")) {
        json_array_append_new(records, json_pack("{ss}", "domain", word));
    } else if (text_starts_with(word, "die-") || is_numbered(word, "powerdomain-")) {
        json_t *record = last_record(records);
        AUTO_FREE char *domain = xasprintf("%s:%s", sst_field(record, "domain"), word);
        json_object_set_new(record, "domain", json_string(domain));
    } else if (is_numbered(word, "cpu-")) {
        json_object_set_new(last_record(records), "cpu", json_string(word + strlen("cpu-")));
    } else {
        return text_equal(word, "cpu-None");
    }
    return true;
}

/* The two formats differ only in punctuation. The JSON is not read as such, since it comes mixed
 * with the banner and with complaints. */
json_t *sst_parse_output(const char *text)
{
    json_t *records = json_array();
    AUTO_FREE char *copy = xstrdup(text);
    for (char *quote = copy; (quote = strchr(quote, '"'));)
        *quote = ' ';
    for (char *rest = copy, *line; (line = strsep(&rest, "\n{},"));) {
        const char *key;
        do
            key = text_trim(strsep(&line, ":"));
        while (take_heading(records, key) && line);
        const char *value = line ? text_trim(line) : "";
        bool is_result = value[0] && islower((unsigned char)key[0]) && !strchr(key, ' ');
        if (is_result && !json_object_get(last_record(records), key))
            json_object_set_new(last_record(records), key, json_string(value));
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
