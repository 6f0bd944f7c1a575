#include "views/flame_layout.h"

#define WIDTH_CLASSES 64

typedef void box_visitor(const struct flame_box *box, void *context);

/* Visits every box, callees first. Sorted paths that share a box are neighbours. */
static void sweep(const struct call_paths *paths, box_visitor *visit, void *context)
{
    AUTO_FREE struct flame_box *open = xcalloc(FLAME_DEPTH_LIMIT, sizeof(*open));
    size_t depth = 0;
    uint64_t offset = 0;
    for (size_t at = 0;; at++) {
        const struct call_path *path = at < paths->paths.count ? &paths->paths.items[at] : NULL;
        size_t shared = path && at ? call_paths_shared(path - 1, path) : 0;
        while (depth > shared) {
            const struct flame_box *box = &open[--depth];
            if (depth) {
                weight_add(&open[depth - 1].weight, box->weight);
                weight_add(&open[depth - 1].baseline, box->baseline);
            }
            if (box->weight.samples)
                visit(box, context);
        }
        if (!path)
            return;
        for (; depth < path->depth && depth < FLAME_DEPTH_LIMIT; depth++)
            open[depth] = (struct flame_box){
                .step = path->steps[depth], .level = (uint32_t)depth, .offset = offset};
        weight_add(&open[depth - 1].weight, path->weight);
        weight_add(&open[depth - 1].baseline, path->baseline);
        offset += path->weight.samples;
    }
}

/* A box of class N has from 2^N to just under 2^(N+1) samples. */
static void count_box(const struct flame_box *box, void *boxes_by_class)
{
    ((size_t *)boxes_by_class)[WIDTH_CLASSES - 1 - __builtin_clzll(box->weight.samples)]++;
}

static uint64_t narrowest_to_draw(const struct call_paths *paths)
{
    size_t boxes_by_class[WIDTH_CLASSES] = {0};
    sweep(paths, count_box, boxes_by_class);
    size_t boxes = 0;
    for (int class = WIDTH_CLASSES - 1; class >= 0; class --) {
        /* The widest are drawn however many they are. */
        if (boxes && boxes + boxes_by_class[class] > FLAME_BOX_LIMIT)
            return UINT64_C(2) << class;
        boxes += boxes_by_class[class];
    }
    return 1;
}

static void keep_box(const struct flame_box *box, void *context)
{
    struct flame_layout *layout = context;
    if (box->weight.samples < layout->narrowest)
        return;
    VEC_PUSH(&layout->boxes, *box);
    if (box->level >= layout->levels)
        layout->levels = box->level + 1;
}

static int compare_boxes(const void *a, const void *b)
{
    const struct flame_box *x = a, *y = b;
    return x->offset != y->offset ? COMPARE(x->offset, y->offset) : COMPARE(x->level, y->level);
}

void flame_layout_build(struct flame_layout *layout, const struct call_paths *paths)
{
    *layout = (struct flame_layout){.narrowest = narrowest_to_draw(paths)};
    sweep(paths, keep_box, layout);
    VEC_SORT(&layout->boxes, compare_boxes);
    VEC_FOREACH (path, &paths->paths) {
        if (!path->weight.samples)
            weight_add(&layout->vanished, path->baseline);
        else if (path->depth > FLAME_DEPTH_LIMIT)
            layout->too_deep = true;
    }
}
