#include "lib/json.h"

#include <math.h>

#include "lib/text.h"

json_t *json_utf8(const char *text)
{
    json_t *string = json_string(text);
    return string ? string : json_printable(text);
}

json_t *json_printable(const char *text)
{
    AUTO_FREE char *shown = text_printable(text ? text : "");
    return json_string(shown);
}

json_t *json_printables(const struct strlist *texts)
{
    json_t *array = json_array();
    VEC_FOREACH (text, texts)
        json_array_append_new(array, json_printable(*text));
    return array;
}

json_t *json_finite(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_printable(text));
}

void json_set_int(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}
