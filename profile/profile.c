#include "profile/profile.h"

#include "lib/files.h"
#include "lib/text.h"

uint32_t profile_add_frame(struct profile *profile, const char *name, const char *object,
                           uint32_t flags)
{
    struct profile_frame frame = {.flags = flags};
    frame.name = profile_add_text(profile, name);
    frame.object = profile_add_text(profile, object);
    return intern_add(&profile->frames, &frame, sizeof(frame));
}

uint32_t profile_add_unresolved_frame(struct profile *profile, const char *object, uint32_t flags)
{
    const char *base = object[0] ? path_base(object) : "unknown";
    AUTO_FREE char *name = base[0] == '[' ? xstrdup(base) : xasprintf("[%s]", base);
    return profile_add_frame(profile, name, object, flags | FRAME_UNRESOLVED);
}

uint32_t profile_add_event(struct profile *profile, const char *name, uint64_t frequency)
{
    struct profile_event event = {
        .name = profile_add_text(profile, name),
        .frequency = frequency,
        .period_is_ns = text_starts_with(name, "cpu-clock") || text_starts_with(name, "task-clock"),
    };
    uint32_t at = 0;
    while (at < profile->events.count && profile->events.items[at].name != event.name)
        at++;
    VEC_EXTEND(&profile->events, at + 1);
    profile->events.items[at] = event;
    return at;
}

void profile_free(struct profile *profile)
{
    intern_free(&profile->texts);
    intern_free(&profile->frames);
    intern_free(&profile->stacks);
    VEC_FREE(&profile->events);
}
