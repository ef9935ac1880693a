#include "pg/guards/preconditions.hpp"

#include "pg/guards/calls.hpp"
#include "pg/owner.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

struct Pending {
    Oid table;
    List *(*find)(Oid);
};

List *pending_checks; // of Pending, in TopTransactionContext

void at_transaction_end(XactEvent event, void *) {
    List *all = pending_checks;
    pending_checks = NIL;
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
        for (const Pending *check : items<Pending>(all))
            if (check->find(check->table))
                refuse_citus(check->table);
}

} // namespace

void require_arguments(FunctionCallInfo fcinfo, int count) {
    for (int i = 0; i < std::min<int>(count, PG_NARGS()); i++)
        if (PG_ARGISNULL(i))
            ereport(
                ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("arguments of %s must not be null", get_func_name(fcinfo->flinfo->fn_oid)));
}

void refuse_citus(Oid table) {
    if (citus::is_distributed(table) || citus::is_internal_session())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("table \"%s\" cannot both have a guard and be a Citus table",
                       get_rel_name(table)),
                errdetail("Its rows would be written to shards, each of which sees only its own."));
}

void refuse_citus_at_commit(Oid table, List *(*find)(Oid)) {
    watch_transactions<at_transaction_end>();
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    pending_checks = lappend(pending_checks, allocate(Pending{table, find}));
    MemoryContextSwitchTo(caller);
}

void refuse_unseen_rows(const Kind &kind, Oid table, Oid member) {
    if (get_rel_relkind(member) == RELKIND_FOREIGN_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("table \"%s\" cannot have both %s and the foreign partition \"%s\"",
                       get_rel_name(table), kind.noun, get_rel_name(member)),
                errdetail("Rows can be written to a foreign table where no trigger sees them."));
    if (member != table && get_rel_relkind(table) == RELKIND_RELATION)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("table \"%s\" cannot have both %s and inheritance children",
                       get_rel_name(table), kind.noun),
                errdetail("Its triggers would not see the children's rows."));
}

void lock_for_guarding(const Kind &kind, Oid table) {
    lock_owned(table, ShareRowExclusiveLock);
    const char relkind = get_rel_relkind(table);
    if (relkind != RELKIND_RELATION && relkind != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("cannot add %s to relation \"%s\"", kind.noun, get_rel_name(table)),
                errdetail_relkind_not_supported(relkind));
    yugabyte::refuse_unsafe_writes("adding a guard");
    for (const ListCell &cell : cells(find_all_inheritors(table, ShareRowExclusiveLock, nullptr)))
        refuse_unseen_rows(kind, table, cell.oid_value);
}

Var *column_named(Oid table, const char *name) {
    HeapTuple tuple = SearchSysCacheCopyAttName(table, name);
    const auto *column = tuple ? reinterpret_cast<Form_pg_attribute>(GETSTRUCT(tuple)) : nullptr;
    if (!column || column->attnum <= 0)
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("column \"%s\" of relation \"%s\" does not exist", name, get_rel_name(table)));
    if (column->attgenerated && column->attgenerated != ATTRIBUTE_GENERATED_STORED)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a guard cannot use the virtual generated column \"%s\"", name));
    return makeVar(1, column->attnum, column->atttypid, column->atttypmod, column->attcollation, 0);
}

} // namespace uuidx::guards
