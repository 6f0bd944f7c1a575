/* Options as JSON, for the manifest. */
#include <math.h>

#include "lib/json.h"
#include "lib/log.h"
#include "lib/options_private.h"

static json_t *value_to_json(const struct option_value *value)
{
    switch (value->spec->kind) {
    case OPTION_SWITCH:
        return json_boolean(value->number != 0);
    case OPTION_NUMBER:
    case OPTION_INTEGER:
    case OPTION_SIZE:
        return value->number == floor(value->number) ? json_integer((json_int_t)value->number)
                                                     : json_real(value->number);
    case OPTION_LIST:
    case OPTION_REPEATED:
    case OPTION_PIDS: {
        json_t *items = json_array();
        VEC_FOREACH (item, &value->items)
            json_array_append_new(items, json_utf8(*item));
        return items;
    }
    default:
        return json_utf8(value->text);
    }
}

json_t *options_to_json(const struct options *options, bool given_only)
{
    json_t *values = json_object();
    VEC_FOREACH (value, &options->values)
        if (given_only ? value->given : value->text != NULL)
            json_object_set_new(values, value->spec->name, value_to_json(value));
    return values;
}

static bool set_scalar(struct options *options, const char *name, const json_t *scalar)
{
    if (json_is_string(scalar))
        return options_set(options, name, json_string_value(scalar));
    if (json_is_boolean(scalar))
        return options_set(options, name, json_is_true(scalar) ? "ON" : "OFF");
    if (!json_is_number(scalar)) {
        log_error("--%s: the recorded value is not a string, a number or a boolean", name);
        return false;
    }
    AUTO_FREE char *text = xasprintf("%.17g", json_number_value(scalar));
    return options_set(options, name, text);
}

bool options_set_json(struct options *options, const json_t *values)
{
    bool sound = true;
    VEC_FOREACH (value, &options->values) {
        const char *name = value->spec->name;
        const json_t *recorded = json_object_get(values, name);
        if (!recorded)
            continue;
        option_value_reset(value);
        if (!json_is_array(recorded))
            sound &= set_scalar(options, name, recorded);
        for (size_t i = 0; i < json_array_size(recorded); i++)
            sound &= set_scalar(options, name, json_array_get(recorded, i));
    }
    return sound;
}
