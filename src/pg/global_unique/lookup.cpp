#include "pg/global_unique/lookup.hpp"

#include "pg/global_unique/global_unique.hpp"
#include "pg/global_unique/key.hpp"

extern "C" {
#include "storage/lmgr.h"
}

namespace uuidx::guards {

const Guard &guard_for_lookup(FunctionCallInfo fcinfo, LOCKMODE registry_lock) {
    const Oid table = get_typ_typrelid(get_fn_expr_argtype(fcinfo->flinfo, 0));
    if (!OidIsValid(table) || PG_ARGISNULL(1)) {
        const char *function = get_func_name(fcinfo->flinfo->fn_oid);
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s needs a table's row type and the name of a column", function),
                errhint("Call it as %s(NULL::customers, 'id', value).", function));
    }
    LockRelationOid(table, AccessShareLock);
    const char *column = NameStr(*PG_GETARG_NAME(1));
    for (Oid locked = InvalidOid;;) {
        const Guard *guard = unique_guard_on(table, get_attnum(table, column));
        if (!guard)
            guard = &named_guard(global_unique, table, column);
        require_whole(*guard);
        if (guard->ledger == locked)
            return *guard;
        LockRelationOid(locked = guard->ledger, registry_lock);
    }
}

} // namespace uuidx::guards
