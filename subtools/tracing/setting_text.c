#include "subtools/tracing/setting_text.h"

#include "lib/text.h"

/* A copy of what lies between two marks, or NULL. */
static char *between(const char *text, const char *opening, char closing)
{
    const char *begin = strstr(text, opening);
    if (!begin)
        return NULL;
    begin += strlen(opening);
    const char *end = strchr(begin, closing);
    return end ? xstrndup(begin, (size_t)(end - begin)) : NULL;
}

char *setting_value(const char *shown)
{
    char *value = between(shown, "(expanded: ", ')');
    if (!value)
        value = between(shown, "[", ']');
    return value ? value : xstrdup(shown);
}

static void erase_first(char *text, const char *part, size_t keep)
{
    char *found = strstr(text, part);
    if (found)
        memmove(found + keep, found + strlen(part), strlen(found + strlen(part)) + 1);
}

static void add_entry(char *line, struct strlist *entries)
{
    erase_first(line, " [active]", 0);
    erase_first(line, " [paused]", 0);
    erase_first(line, ":unlimited", 0);
    erase_first(line, ":count=", 1);

    size_t name_length = strcspn(line, " :");
    AUTO_FREE char *module = between(line, " [", ']');
    if (module && text_starts_with(line + name_length, " [")) {
        const char *command = strchr(line + name_length, ']') + 1;
        if (command[0])
            strlist_addf(entries, "%.*s%s", (int)name_length, line, command);
        else
            strlist_addf(entries, "%.*s:mod:%s", (int)name_length, line, module);
    } else {
        strlist_add(entries, line);
    }
}

void setting_entries(const char *shown, struct strlist *entries)
{
    AUTO_FREE char *copy = xstrdup(shown);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        line = text_trim(line);
        if (line[0] && line[0] != '#' && !text_equal(line, "no pid"))
            add_entry(line, entries);
    }
}

char *setting_filter(const char *shown)
{
    bool none =
        !shown[0] || shown[0] == '#' || text_equal(shown, "none") || strstr(shown, "parse_error:");
    return xstrdup(none ? "0" : shown);
}

char *setting_dynamic_event_removal(const char *entry)
{
    const char *name = entry + strcspn(entry, ":");
    return xasprintf("-%.*s", (int)strcspn(name, " \t"), name);
}

char *setting_trigger_removal(const char *entry)
{
    return xasprintf("!%s", entry);
}
