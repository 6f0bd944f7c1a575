#include "views/folded.h"

#include <inttypes.h>

#include "lib/strbuf.h"
#include "views/call_paths.h"

void folded_write(const struct aggregate *aggregate, struct writer *output)
{
    struct call_paths paths;
    call_paths_build(&paths, aggregate, NULL, true);
    struct strbuf line = {0};
    VEC_FOREACH (path, &paths.paths) {
        strbuf_clear(&line);
        for (size_t level = 0; level < path->depth; level++) {
            struct intern_key label = step_label(&paths, path->steps[level]);
            strbuf_append(&line, label.bytes, label.length);
            strbuf_putc(&line, level + 1 < path->depth ? ';' : ' ');
        }
        strbuf_printf(&line, "%" PRIu64 "\n", path->weight.samples);
        writer_write(output, line.data, line.length);
    }
    strbuf_free(&line);
    call_paths_free(&paths);
}
