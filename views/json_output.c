#include "views/json_output.h"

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
