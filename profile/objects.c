#include "profile/objects.h"

#include <time.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/strbuf.h"
#include "lib/text.h"
#include "profile/symbol_store.h"

struct object {
    struct object_origin origin;
    bool loaded;
    struct object *stand_in; /* itself, or the one whose symbols serve for it */
    struct build_id build_id;
    struct binary binary;
    struct jit_symbols jit;
    const char *jit_dump;
    uint32_t unresolved_plus_one;
};

static bool is_anonymous(const char *name)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[anon",  "[heap]",    "[stack"};
    for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return !name[0];
}

/* Returns the place in `list` of what `key` and `name` identify, and the table's copy of the name.
 */
static uint32_t number_of(struct intern *table, const void *key, size_t size, const char **name)
{
    struct strbuf bytes = {0};
    strbuf_append(&bytes, key, size);
    strbuf_puts(&bytes, *name);
    uint32_t number = intern_add(table, bytes.data, bytes.length);
    strbuf_free(&bytes);
    *name = (const char *)intern_bytes(table, number) + size;
    return number;
}

static struct object *find_or_create(struct objects *objects, struct object_origin origin)
{
    struct {
        struct object_inode inode;
        uint64_t kind, place;
        uint8_t build_id[BUILD_ID_LIMIT + 4];
    } key = {.inode = origin.inode, .kind = origin.kind};
    memcpy(key.build_id, origin.build_id.bytes, BUILD_ID_LIMIT);
    if (origin.kind == OBJECT_JIT)
        key.place = origin.pid;
    else if (origin.kind == OBJECT_VDSO)
        key.place = origin.start > UINT32_MAX;
    else if (origin.kind != OBJECT_FILE)
        key.place = origin.start;
    uint32_t number = number_of(&objects->identities, &key, sizeof(key), &origin.name);
    if (number == objects->list.count) {
        struct object *object = xcalloc(1, sizeof(*object));
        object->origin = origin;
        object->stand_in = object;
        VEC_PUSH(&objects->list, object);
    }
    return objects->list.items[number];
}

static struct object *jit_of(struct objects *objects, int32_t pid)
{
    return find_or_create(
        objects, (struct object_origin){.kind = OBJECT_JIT, .name = JIT_OBJECT, .pid = pid});
}

struct object *objects_add(struct objects *objects, struct object_origin origin)
{
    if (origin.kind == OBJECT_FILE && is_anonymous(origin.name))
        return jit_of(objects, origin.pid);
    if (origin.kind == OBJECT_FILE && text_equal(origin.name, VDSO_OBJECT))
        origin.kind = OBJECT_VDSO;
    overwritten_identify(&objects->overwritten, objects->sources.store, &origin);
    struct object *object = find_or_create(objects, origin);
    if (origin.kind == OBJECT_KERNEL && !objects->kernel)
        objects->kernel = object;
    /* A runtime maps its dump only so that the recording has its path. */
    if (text_starts_with(path_base(origin.name), "jit-") && text_ends_with(origin.name, ".dump"))
        jit_of(objects, origin.pid)->jit_dump = object->origin.name;
    return object;
}

static bool is_plain_file(const char *path)
{
    struct stat status;
    return path && lstat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, R_OK) == 0;
}

/* A copy made during the run may be shorter than what the runtime has left behind.
 * These files have no build id, so only their own host's are believed. */
static struct byte_source fuller_of(const char *saved, const char *live,
                                    const struct symbol_sources *sources)
{
    const char *path = is_plain_file(saved) ? saved : NULL;
    if ((sources->on_endpoint || sources->same_host) && is_plain_file(live) &&
        (!path || file_size(live) > file_size(path)))
        path = live;
    return (struct byte_source){.name = path, .path = path};
}

static void load_jit(struct objects *objects, struct object *object)
{
    const char *store = objects->sources.store;
    int32_t pid = object->origin.pid;
    AUTO_FREE char *saved_map = store ? xasprintf("%s/jit/perf-%d.map", store, pid) : NULL;
    AUTO_FREE char *saved_dump = store ? xasprintf("%s/jit/jit-%d.dump", store, pid) : NULL;
    AUTO_FREE char *live_map = xasprintf("/tmp/perf-%d.map", pid);
    struct byte_source map = fuller_of(saved_map, live_map, &objects->sources);
    struct byte_source dump = fuller_of(saved_dump, object->jit_dump, &objects->sources);
    const struct perf_event_attr *attr = &objects->header->events.list.items[0].attr;
    if (map.path)
        jit_symbols_add_map(&object->jit, map);
    if (dump.path)
        jit_symbols_add_dump(&object->jit, dump,
                             attr->use_clockid && attr->clockid == CLOCK_MONOTONIC);
    jit_symbols_finish(&object->jit);
}

static void load_file(struct objects *objects, struct object *object)
{
    const char *name = object->origin.name;
    object->build_id = binary_recorded_id(&object->origin, object->build_id, &objects->sources);
    struct object **first = NULL;
    if (object->build_id.size) { /* each container has its own inode for the same library */
        uint32_t number =
            number_of(&objects->builds, &object->build_id, sizeof(struct build_id), &name);
        VEC_EXTEND(&objects->by_build, number + 1);
        first = &objects->by_build.items[number];
    }
    if (first && *first) {
        object->stand_in = *first;
    } else if (binary_load(&object->binary, &object->origin, &object->build_id,
                           &objects->sources)) {
        object->build_id = object->binary.file.build_id;
        if (first)
            *first = object;
    } else if (text_starts_with(name, "/memfd:")) { /* how .NET maps the code it generates */
        object->stand_in = jit_of(objects, object->origin.pid);
    }
}

static const char *shown_name(const struct object *object)
{
    return object->origin.kind == OBJECT_KERNEL ? KERNEL_OBJECT : object->origin.name;
}

static void load(struct objects *objects, struct object *object)
{
    if (object->loaded)
        return;
    object->loaded = true;
    const struct object_origin *origin = &object->origin;
    object->build_id = origin->build_id.size
                           ? origin->build_id
                           : perf_header_build_id(objects->header, shown_name(object));
    if (origin->kind == OBJECT_JIT)
        load_jit(objects, object);
    else if (origin->kind == OBJECT_FILE || origin->kind == OBJECT_VDSO)
        load_file(objects, object);
    else if (object == objects->kernel)
        kernel_symbols_load(&objects->kernel_symbols, origin, &object->build_id, &objects->sources);
}

static uint32_t frame_of_symbol(struct objects *objects, struct symbol *symbol, const char *object,
                                uint32_t flags)
{
    if (!symbol->frame_plus_one) {
        AUTO_FREE char *name = symbol_display_name(symbol);
        symbol->frame_plus_one = profile_add_frame(objects->profile, name, object, flags) + 1;
    }
    return symbol->frame_plus_one - 1;
}

static uint32_t unresolved_frame(struct objects *objects, struct object *object, uint32_t flags,
                                 bool found, bool saw_other_build)
{
    if (!found)
        flags |= saw_other_build ? FRAME_OTHER_BUILD : FRAME_OBJECT_MISSING;
    if (!object->unresolved_plus_one)
        object->unresolved_plus_one =
            profile_add_unresolved_frame(objects->profile, shown_name(object), flags) + 1;
    return object->unresolved_plus_one - 1;
}

static uint64_t file_offset(const struct mapping *mapping, uint64_t address)
{
    uint64_t base = mapping->object->origin.kind == OBJECT_VDSO ? 0 : mapping->offset;
    return address - mapping->start + base;
}

struct symbol_query objects_foresee(const struct objects *objects, const struct mapping *mapping,
                                    uint64_t address)
{
    const struct object *object = mapping->object;
    const struct kernel_symbols *kernel = &objects->kernel_symbols;
    if (!object || object->origin.kind == OBJECT_KERNEL || object->origin.kind == OBJECT_MODULE)
        return (struct symbol_query){&kernel->table, address + kernel->shift};
    return binary_query(&object->stand_in->binary, file_offset(mapping, address));
}

uint32_t objects_name_user(struct objects *objects, const struct mapping *mapping, uint64_t address,
                           uint64_t time, bool *varies)
{
    load(objects, mapping->object);
    struct object *object = mapping->object->stand_in;
    load(objects, object);
    if (object->origin.kind == OBJECT_JIT) {
        const char *name = jit_symbols_find(&object->jit, address, time, varies);
        return name ? profile_add_frame(objects->profile, name, JIT_OBJECT, FRAME_JIT)
                    : unresolved_frame(objects, object, FRAME_JIT, object->jit.functions.count,
                                       false);
    }
    struct symbol *symbol = binary_find(&object->binary, file_offset(mapping, address));
    return symbol ? frame_of_symbol(objects, symbol, object->origin.name, 0)
                  : unresolved_frame(objects, object, 0, object->binary.file.elf,
                                     object->binary.saw_other_build);
}

uint32_t objects_name_kernel(struct objects *objects, const struct mapping *mapping,
                             uint64_t address)
{
    if (!objects->kernel)
        objects_add(objects, (struct object_origin){.kind = OBJECT_KERNEL, .name = KERNEL_OBJECT});
    struct object *object = mapping->object ? mapping->object : objects->kernel;
    if (object->origin.kind == OBJECT_KERNEL_FUNCTION) {
        const char *name = object->origin.name;
        return profile_add_frame(objects->profile, name,
                                 text_starts_with(name, "bpf_") ? "[bpf]" : KERNEL_OBJECT,
                                 FRAME_KERNEL);
    }
    load(objects, objects->kernel);
    load(objects, object);
    const struct kernel_symbols *symbols = &objects->kernel_symbols;
    struct symbol *symbol = kernel_symbols_find(symbols, &object->origin, address);
    if (!symbol)
        return unresolved_frame(objects, object, FRAME_KERNEL, symbols->table.symbols.count,
                                symbols->saw_other_build);
    const char *module = kernel_symbols_module(symbols, symbol);
    bool loaded_later = module && object->origin.kind != OBJECT_MODULE;
    return frame_of_symbol(objects, symbol, loaded_later ? module : shown_name(object),
                           FRAME_KERNEL);
}

static char *copy_or_null(const char *text)
{
    return text && text[0] ? xstrdup(text) : NULL;
}

void objects_report(struct objects *objects, const struct profile *also,
                    struct resolve_result *result)
{
    for (size_t i = 0; i < objects->list.count; i++) {
        struct object *object = objects->list.items[i];
        const char *name = shown_name(object);
        if (intern_find(&also->texts, name, strlen(name)) != INTERN_NONE &&
            object->origin.kind != OBJECT_JIT)
            load(objects, object);
        if (!object->loaded || object->stand_in != object || object->origin.kind == OBJECT_JIT ||
            object->origin.kind == OBJECT_KERNEL_FUNCTION)
            continue;
        if (object == objects->kernel && !object->build_id.size && !objects->sources.rebooted)
            object->build_id = build_id_of_running_kernel();
        char text[BUILD_ID_TEXT_SIZE];
        VEC_PUSH(&result->objects,
                 (struct resolved_object){
                     .name = xstrdup(name),
                     .build_id = copy_or_null(build_id_format(&object->build_id, text)),
                     .file = copy_or_null(object->binary.file.path),
                     .debug_file = copy_or_null(object->binary.debug.path),
                 });
    }
}

void objects_free(struct objects *objects)
{
    VEC_FOREACH (object, &objects->list) {
        binary_free(&(*object)->binary);
        jit_symbols_free(&(*object)->jit);
        free(*object);
    }
    VEC_FREE(&objects->list);
    VEC_FREE(&objects->by_build);
    VEC_FREE(&objects->overwritten.list);
    intern_free(&objects->identities);
    intern_free(&objects->builds);
    kernel_symbols_free(&objects->kernel_symbols);
}
