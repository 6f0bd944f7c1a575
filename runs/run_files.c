/* The files inside one run. */
#include "runs/runs.h"

#include <sys/stat.h>

#include "lib/files.h"
#include "lib/lines.h"
#include "lib/text.h"
#include "runs/file_names.h"

char *run_file(const struct run *run, const char *name)
{
    /* A raw file goes only once its compressed copy is whole, so it comes first. */
    static const char *const suffixes[] = {"", ".xz", ".gz", ".zst", ".bz2"};
    for (size_t i = 0; run->folder && i < ARRAY_LEN(suffixes); i++) {
        AUTO_FREE char *base = xasprintf("%s%s", name, suffixes[i]);
        char *path = path_join(run->folder, base);
        struct stat facts;
        if (stat(path, &facts) == 0 && S_ISREG(facts.st_mode))
            return path;
        free(path);
    }
    return NULL;
}

char *run_start_log_value(const struct run *run, const char *prefix)
{
    AUTO_FREE char *path = run_file(run, START_LOG_FILE);
    struct reader *reader = path ? reader_open(path) : NULL;
    if (!reader)
        return NULL;
    struct lines *lines = lines_new(reader);
    char *value = NULL;
    for (struct line line; !value && lines_next(lines, &line);)
        if (text_starts_with(line.text, prefix))
            value = xstrdup(text_trim(line.text + strlen(prefix)));
    lines_delete(lines);
    reader_close(reader);
    return value;
}
