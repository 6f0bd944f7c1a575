#include "lib/strlist.h"

#include <ctype.h>

#include "lib/strbuf.h"
#include "lib/text.h"

static void add_owned(struct strlist *list, char *text)
{
    VEC_RESERVE(list, list->count + 2);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strlist_add(struct strlist *list, const char *text)
{
    add_owned(list, xstrdup(text));
}

void strlist_addf(struct strlist *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_owned(list, xvasprintf(format, args));
    va_end(args);
}

void strlist_extend(struct strlist *list, const struct strlist *more)
{
    for (size_t i = 0; i < more->count; i++)
        strlist_add(list, more->items[i]);
}

bool strlist_contains(const struct strlist *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i], text))
            return true;
    return false;
}

static size_t item_length(const char *text)
{
    size_t length = strcspn(text, ",/" TEXT_SPACES);
    if (text[length] != '/')
        return length;
    const char *closing = strchr(text + length + 1, '/');
    if (closing)
        length = (size_t)(closing - text);
    return length + strcspn(text + length, "," TEXT_SPACES);
}

void strlist_add_items(struct strlist *list, const char *text)
{
    while (*text) {
        size_t length = item_length(text);
        AUTO_FREE char *item = xstrndup(text, length);
        if (length && !strlist_contains(list, item))
            strlist_add(list, item);
        text += length ? length : 1;
    }
}

/* Returns what follows the word, or NULL when a quote is left open. */
static const char *scan_word(const char *at, struct strbuf *word)
{
    char quote = 0;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        bool escapes =
            *at == '\\' && at[1] && quote != '\'' && (!quote || strchr("\"\\$`\n", at[1]));
        if (escapes) {
            if (*++at != '\n')
                strbuf_putc(word, *at);
        } else if (*at == quote) {
            quote = 0;
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else {
            strbuf_putc(word, *at);
        }
    }
    return quote ? NULL : at;
}

bool strlist_add_words(struct strlist *list, const char *text)
{
    while (*text) {
        if (isspace((unsigned char)*text) || text_starts_with(text, "\\\n")) {
            text++;
            continue;
        }
        AUTO(strbuf_free) struct strbuf word = {0};
        text = scan_word(text, &word);
        if (!text)
            return false;
        add_owned(list, strbuf_take(&word));
    }
    return true;
}

char *strlist_join(const struct strlist *list, const char *separator)
{
    struct strbuf joined = {0};
    for (size_t i = 0; i < list->count; i++)
        strbuf_printf(&joined, "%s%s", i ? separator : "", list->items[i]);
    return strbuf_take(&joined);
}

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("%+,-./:=@_", *at))
            return true;
    return !*word;
}

char *strlist_join_quoted(const struct strlist *list)
{
    struct strbuf line = {0};
    for (size_t i = 0; i < list->count; i++) {
        const char *quote = needs_quotes(list->items[i]) ? "'" : "";
        strbuf_printf(&line, "%s%s", i ? " " : "", quote);
        for (const char *at = list->items[i]; *at; at++) {
            if (*at == '\'')
                strbuf_puts(&line, "'\\'");
            strbuf_putc(&line, *at);
        }
        strbuf_puts(&line, quote);
    }
    return strbuf_take(&line);
}

static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(struct strlist *list)
{
    VEC_SORT(list, compare_naturally);
}

void strlist_free(struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    VEC_FREE(list);
}
