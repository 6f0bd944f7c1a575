#include "views/escape.h"

#include <string.h>

void write_escaped(struct writer *output, const char *text, size_t length)
{
    for (const char *end = text + length; text < end; text++) {
        const char *plain = text;
        while (text < end && !strchr("&<>\"'", *text))
            text++;
        writer_write(output, plain, (size_t)(text - plain));
        if (text == end)
            break;
        writer_puts(output, *text == '&'   ? "&amp;"
                            : *text == '<' ? "&lt;"
                            : *text == '>' ? "&gt;"
                            : *text == '"' ? "&quot;"
                                           : "&apos;");
    }
}
