#include "pg/restoring.hpp"

#include "pg/compat.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "utils/guc_tables.h"
}

namespace uuidx {
namespace {

// Looks past the SET clauses of the functions that are running, such as our event triggers.
const char *session_search_path() {
    static const config_generic *const setting = compat::find_setting("search_path");
    const char *path = namespace_search_path;
    for (const GucStack *level = setting->stack; level; level = level->prev)
        if (level->state == GUC_SAVE)
            path = level->prior.val.stringval;
    return path;
}

} // namespace

// A dump also turns row_security off, but not if it was made with --enable-row-security.
bool is_restoring() {
    return !check_function_bodies && *session_search_path() == '\0';
}

} // namespace uuidx
