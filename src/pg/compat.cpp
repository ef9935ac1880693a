// What the older versions lack.
#include "pg/compat.hpp"

extern "C" {
#include "storage/dsm.h"
#include "storage/fd.h"
#include "storage/lwlock.h"
#include "utils/guc_tables.h"
#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"
#endif
}

namespace uuidx::compat {

#if PG_VERSION_NUM >= 170000

void *named_segment(const char *name, size_t size, void (*init)(void *)) {
    bool found;
#if PG_VERSION_NUM >= 190000
    const auto call = [](void *memory, void *function) {
        (*static_cast<decltype(init) *>(function))(memory);
    };
    return GetNamedDSMSegment(name, size, call, &found, &init);
#else
    return GetNamedDSMSegment(name, size, init, &found);
#endif
}

#else

// Backends learn the segment's handle from a file. The main segment would be the usual place, but
// a lock table that has overflowed once keeps all its spare room until the next restart.
namespace {

// The file outlives the server, and its handle may by then be another segment's. Ours ends in its
// name.
dsm_segment *attach_segment(const char *path, std::string_view name, size_t size) {
    dsm_handle handle = DSM_HANDLE_INVALID;
    FILE *file = AllocateFile(path, "a+");
    if (!file || (fread(&handle, sizeof handle, 1, file) != 1 && ferror(file)) || FreeFile(file))
        ereport(ERROR, errcode_for_file_access(), errmsg("could not read file \"%s\": %m", path));

    dsm_segment *segment = handle == DSM_HANDLE_INVALID ? nullptr : dsm_attach(handle);
    if (segment && (dsm_segment_map_length(segment) < size + name.size() ||
                    memcmp(static_cast<char *>(dsm_segment_address(segment)) + size, name.data(),
                           name.size()) != 0)) {
        dsm_detach(segment);
        return nullptr;
    }
    return segment;
}

dsm_segment *create_segment(const char *path, std::string_view name, size_t size,
                            void (*init)(void *)) {
    dsm_segment *segment = dsm_create(size + name.size(), 0);
    init(dsm_segment_address(segment));
    memcpy(static_cast<char *>(dsm_segment_address(segment)) + size, name.data(), name.size());

    const dsm_handle handle = dsm_segment_handle(segment);
    FILE *file = AllocateFile(path, "w");
    if (!file || fwrite(&handle, sizeof handle, 1, file) != 1 || FreeFile(file))
        ereport(ERROR, errcode_for_file_access(), errmsg("could not write file \"%s\": %m", path));
    dsm_pin_segment(segment);
    return segment;
}

} // namespace

void *named_segment(const char *name, size_t size, void (*init)(void *)) {
    const char *path = psprintf(PG_DYNSHMEM_DIR "/%s", name);
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    dsm_segment *segment = attach_segment(path, name, size);
    if (!segment)
        segment = create_segment(path, name, size, init);
    dsm_pin_mapping(segment);
    LWLockRelease(AddinShmemInitLock);
    return dsm_segment_address(segment);
}

#endif

const config_generic *find_setting(const char *name) {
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
