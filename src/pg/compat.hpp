// What differs between PostgreSQL 15, 16, 17 and 18.
#pragma once

#include "pg/postgres.hpp"

#if PG_VERSION_NUM < 150000
#error "uuidx needs PostgreSQL 15 or later"
#endif

extern "C" {
#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/guc_tables.h"
#include "utils/memutils.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"
#endif
}

// Before 16 there are no soft errors: an input function can only throw.
#if PG_VERSION_NUM < 160000
#define ereturn(context, dummy_value, ...) ereport(ERROR, __VA_ARGS__)
#endif

namespace uuidx::compat {

// Maps the server-wide segment of that name for the rest of the session. The first caller creates
// it and runs init.
inline void *named_segment(const char *name, size_t size, void (*init)(void *)) {
    bool found;
#if PG_VERSION_NUM >= 170000
    return GetNamedDSMSegment(name, size, init, &found);
#else
    // Only the handle goes into the main segment, whose spare room is small.
    MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    auto *handle = static_cast<dsm_handle *>(ShmemInitStruct(name, sizeof(dsm_handle), &found));
    if (!found)
        *handle = DSM_HANDLE_INVALID;

    dsm_segment *segment;
    if (*handle == DSM_HANDLE_INVALID) {
        segment = dsm_create(size, 0);
        init(dsm_segment_address(segment));
        dsm_pin_segment(segment);
        *handle = dsm_segment_handle(segment);
    } else if ((segment = dsm_attach(*handle)) == nullptr) {
        elog(ERROR, "could not map the shared memory segment \"%s\"", name);
    }
    dsm_pin_mapping(segment);
    LWLockRelease(AddinShmemInitLock);
    MemoryContextSwitchTo(caller);
    return dsm_segment_address(segment);
#endif
}

// The setting of that name, which may be a placeholder, or null.
inline const config_generic *find_setting(const char *name) {
#if PG_VERSION_NUM >= 160000
    return find_option(name, false, true, ERROR);
#else
    for (const config_generic *setting : std::span(get_guc_variables(), GetNumConfigOptions()))
        if (pg_strcasecmp(setting->name, name) == 0)
            return setting;
    return nullptr;
#endif
}

} // namespace uuidx::compat
