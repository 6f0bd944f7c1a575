#include "subtools/turbostat/command.h"

#include <strings.h>

#include "lib/text.h"

bool turbostat_wants_core_power(const struct options *options)
{
    const char *value = options_text(options, "core-power");
    return value && strcasecmp(value, "ON") == 0;
}

bool turbostat_user_gave(const struct options *options, char letter, const char *name)
{
    const struct strlist *words = options_list(options, "turbostat-opts");
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (word[0] == '-' && ((word[1] == letter && !text_starts_with(word, "-no-")) ||
                               text_starts_with(word + strspn(word, "-"), name)))
            return true;
    }
    return false;
}

void turbostat_command(const struct options *options, struct strlist *argv)
{
    strlist_add(argv, "turbostat");
    strlist_add(argv, "--interval");
    strlist_addf(argv, "%.15g", options_number(options, "interval"));
    strlist_extend(argv, options_list(options, "turbostat-opts"));
    /* After the user's, since --show cancels an earlier --enable. */
    strlist_add(argv, "--enable");
    strlist_add(argv, turbostat_wants_core_power(options) ? "Time_Of_Day_Seconds,CorWatt"
                                                          : "Time_Of_Day_Seconds");
}
