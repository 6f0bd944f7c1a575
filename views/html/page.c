#include "views/html/page.h"

#include "lib/embed.h"
#include "lib/text.h"
#include "views/escape.h"

#define ASSETS "views/assets/page/"

EMBED_TEXT(page_template, ASSETS "page.html");
EMBED_TEXT(page_theme_css, ASSETS "theme.css");
EMBED_TEXT(page_page_css, ASSETS "page.css");
EMBED_TEXT(page_charts_css, ASSETS "charts.css");

/* main.js runs as it loads, and so comes last. */
/* clang-format off */
#define MODULES(EACH)                                                                              \
    EACH(format) EACH(dom) EACH(unpack) EACH(state) EACH(scope) EACH(command) EACH(stacks)         \
    EACH(colors) EACH(tooltip) EACH(scale) EACH(heat_map) EACH(line_chart) EACH(charts)            \
    EACH(sample_map) EACH(time_axis) EACH(timeline) EACH(flame_layout) EACH(flame_graph)           \
    EACH(function_table) EACH(search) EACH(profile) EACH(selection_bar) EACH(findings)             \
    EACH(fleet) EACH(summary) EACH(comparison) EACH(system) EACH(main)
/* clang-format on */

#define EMBED_MODULE(name) EMBED_TEXT(page_##name##_js, ASSETS #name ".js");
#define MODULE_TEXT(name) page_##name##_js,

MODULES(EMBED_MODULE)

/* The modules become one, so their imports go, and their top-level names must differ. */
static void write_script(struct writer *output)
{
    static const char *const modules[] = {MODULES(MODULE_TEXT)};
    for (size_t i = 0; i < ARRAY_LEN(modules); i++) {
        const char *text = modules[i];
        for (const char *import; (import = strstr(text, "\nimport "));
             text = strchr(import, ';') + 1)
            writer_write(output, text, (size_t)(import - text));
        writer_puts(output, text);
    }
}

static void write_slot(const char *slot, const struct page_parts *parts, struct writer *output)
{
    if (text_starts_with(slot, "{{title}}"))
        write_escaped(output, parts->title, strlen(parts->title));
    else if (text_starts_with(slot, "{{plain}}"))
        write_escaped(output, parts->plain, strlen(parts->plain));
    else if (text_starts_with(slot, "{{report}}"))
        writer_puts(output, parts->report);
    else if (text_starts_with(slot, "{{profile}}"))
        writer_puts(output, parts->profile);
    else if (text_starts_with(slot, "{{style}}"))
        writer_printf(output, "%s%s%s", page_theme_css, page_page_css, page_charts_css);
    else
        write_script(output);
}

void page_write(const struct page_parts *parts, struct writer *output)
{
    const char *text = page_template;
    for (const char *slot; (slot = strstr(text, "{{")); text = strstr(slot, "}}") + 2) {
        writer_write(output, text, (size_t)(slot - text));
        write_slot(slot, parts, output);
    }
    writer_puts(output, text);
}
