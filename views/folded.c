#include "views/folded.h"

#include <inttypes.h>
#include <string.h>

#include "lib/strbuf.h"
#include "views/call_paths.h"

static void append_names(struct strbuf *line, const struct call_paths *paths,
                         const struct call_path *path)
{
    size_t length = 0;
    for (size_t level = 0; level < path->depth; level++)
        length += step_label(paths, path->steps[level]).length + 1;
    char *at = strbuf_reserve(line, length);
    for (size_t level = 0; level < path->depth; level++) {
        struct intern_key label = step_label(paths, path->steps[level]);
        at = mempcpy(at, label.bytes, label.length);
        *at++ = level + 1 < path->depth ? ';' : ' ';
    }
    *at = '\0';
    line->length += length;
}

void folded_write(const struct aggregate *aggregate, struct writer *output)
{
    struct call_paths paths;
    call_paths_build(&paths, aggregate, NULL, true);
    struct strbuf line = {0};
    VEC_FOREACH (path, &paths.paths) {
        strbuf_clear(&line);
        append_names(&line, &paths, path);
        strbuf_printf(&line, "%" PRIu64 "\n", path->weight.samples);
        writer_write(output, line.data, line.length);
    }
    strbuf_free(&line);
    call_paths_free(&paths);
}
