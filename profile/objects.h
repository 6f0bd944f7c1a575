/* The objects of one recording, and the naming of addresses in them. An object's symbols are
 * read when it is first hit, and a name is demangled when it is. */
#pragma once

#include "profile/address_space.h"
#include "profile/jit_symbols.h"
#include "profile/kernel_symbols.h"
#include "profile/overwritten.h"
#include "profile/perf_header.h"
#include "profile/profile.h"
#include "profile/resolve.h"

#define JIT_OBJECT "[jit]" /* without the pid, so that runs and processes compare */

/* Set the first three and zero the rest. */
struct objects {
    struct profile *profile;
    const struct perf_header *header;
    struct symbol_sources sources;
    struct intern identities, builds;
    VEC(struct object *) list, by_build;
    struct object *kernel;
    struct kernel_symbols kernel_symbols;
    struct overwritten overwritten;
};

/* The object for a mapping, whose `origin.kind` is worked out here unless it is the kernel's. */
struct object *objects_add(struct objects *objects, struct object_origin origin);

/* The frame of an address. Sets `*varies` when another time could give another answer. */
uint32_t objects_name_user(struct objects *objects, const struct mapping *mapping, uint64_t address,
                           uint64_t time, bool *varies);

/* `mapping` has no object where the recording has none. */
uint32_t objects_name_kernel(struct objects *objects, const struct mapping *mapping,
                             uint64_t address);

/* The search that naming the address would make, as far as its object has been loaded. */
struct symbol_query objects_foresee(const struct objects *objects, const struct mapping *mapping,
                                    uint64_t address);

/* Lists the objects that were hit, and those whose name is among the texts of `also`. */
void objects_report(struct objects *objects, const struct profile *also,
                    struct resolve_result *result);

void objects_free(struct objects *objects);
