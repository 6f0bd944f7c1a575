#include "views/json_output.h"

#include <math.h>

#include "lib/text.h"

json_t *json_output_texts(const struct strlist *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++) {
        AUTO_FREE char *text = text_printable(texts->items[i], strlen(texts->items[i]));
        json_array_append_new(array, json_string(text));
    }
    return array;
}

json_t *json_output_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static int write_piece(const char *bytes, size_t length, void *output)
{
    writer_write(output, bytes, length);
    return 0;
}

void json_output_write(json_t *value, struct writer *output)
{
    if (json_dump_callback(value, write_piece, output, JSON_INDENT(1) | JSON_REAL_PRECISION(12)))
        out_of_memory();
    writer_puts(output, "\n");
    json_decref(value);
}
