#include "pg/foreign_keys/children.hpp"

#include "pg/guards/preconditions.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
}

namespace uuidx::foreign_keys {
namespace {

const char *sql_table(const Column &child) {
    const bool is_partitioned = get_rel_relkind(child.table) == RELKIND_PARTITIONED_TABLE;
    return psprintf("%s%s", is_partitioned ? "" : "ONLY ", sql_name(child.table));
}

// "column = right" by the type's own equality, whatever the search path.
const char *sql_equals(const Column &child, const char *right) {
    const Oid equality = lookup_type_cache(child.type, TYPECACHE_EQ_OPR)->eq_opr;
    Oid left_type;
    Oid right_type;
    op_input_types(equality, &left_type, &right_type);
    StringInfo sql = makeStringInfo();
    generate_operator_clause(sql, quote_identifier(child.name()),
                             get_atttype(child.table, child.number), equality, right, right_type);
    return sql->data;
}

const char *sql_action(const Column &child, OnDelete action) {
    const char *table = sql_table(child);
    const char *condition = sql_equals(child, "$1");
    switch (action) {
    case OnDelete::no_action:
        return psprintf("SELECT FROM %s WHERE %s FOR KEY SHARE", table, condition);
    case OnDelete::cascade:
        return psprintf("DELETE FROM %s WHERE %s", table, condition);
    case OnDelete::set_null:
        return psprintf("UPDATE %s SET %s = NULL WHERE %s", table, quote_identifier(child.name()),
                        condition);
    }
    pg_unreachable();
}

// Runs the plan that make_plan() returns as the child's owner, and says whether it found or changed
// a row. Unlike as_owner(), this is not security-restricted: the child's triggers may do all that
// they do for any other statement.
template <typename MakePlan>
bool execute_on_child(const Column &child, MakePlan make_plan, Datum argument, bool writes) {
    Oid caller;
    int context;
    GetUserIdAndSecContext(&caller, &context);
    SetUserIdAndSecContext(owner_of(child.table),
                           context | SECURITY_LOCAL_USERID_CHANGE | SECURITY_NOFORCE_RLS);
    SPI_connect();
    SPIPlanPtr plan = make_plan();

    // Above READ COMMITTED, changing a row that the transaction's snapshot does not see is an
    // error.
    Snapshot latest = InvalidSnapshot;
    Snapshot crosscheck = InvalidSnapshot;
    if (IsolationUsesXactSnapshot()) {
        CommandCounterIncrement();
        latest = GetLatestSnapshot();
        crosscheck = GetTransactionSnapshot();
    }
    // The statement's AFTER triggers join those of the outer statement, so that a long chain of
    // cascades does not recurse.
    const int status = SPI_execute_snapshot(plan, &argument, nullptr, latest, crosscheck, false,
                                            false, writes ? 0 : 1);
    if (status < 0 || status == SPI_OK_REWRITTEN)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("a foreign key cannot change table \"%s\"", get_rel_name(child.table)),
                errhint("A rule may have rewritten the statement."));
    const bool met_row = SPI_processed > 0;
    SPI_finish();
    SetUserIdAndSecContext(caller, context);
    return met_row;
}

} // namespace

bool lock_child(const ForeignKey &key) {
    LockRelationOid(key.child.table, AccessShareLock);
    return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(key.child.table));
}

bool act_on_children(const ForeignKey &key, OnDelete action, Datum id) {
    const std::optional<Datum> value = convert(id, key.parent, key.child);
    if (!value || !lock_child(key))
        return false;
    const auto make_plan = [&] {
        SPIPlanPtr kept = key.plans[size_t(action)];
        if (kept && SPI_plan_is_valid(kept))
            return kept;
        // For an invalid plan PostgreSQL would parse the old text again, in which a name may now
        // mean another table. So make a new one, and have the cache freed of the old.
        if (kept)
            forget_keys();
        Oid type = key.child.type;
        keep_plan(key, action, SPI_prepare(sql_action(key.child, action), 1, &type));
        return key.plans[size_t(action)];
    };
    return execute_on_child(key.child, make_plan, *value, action != OnDelete::no_action);
}

void if_referenced(const ForeignKey &key, Oid leaf, List *ignored,
                   guards::Callback<void()> refuse) {
    if (!lock_child(key) ||
        !list_difference_oid(guards::leaves_of(key.child.table, AccessShareLock), ignored))
        return;
    StringInfo sql = makeStringInfo();
    appendStringInfo(sql, "SELECT FROM %s WHERE %s AND tableoid OPERATOR(pg_catalog.<>) ALL ('{0",
                     sql_table(key.child), sql_equals(key.child, "ANY ($1)"));
    for (const ListCell &other : cells(ignored))
        appendStringInfo(sql, ",%u", other.oid_value);
    appendStringInfoString(sql, "}'::pg_catalog.oid[]) LIMIT 1");
    const auto make_plan = [&] {
        Oid type = get_array_type(key.child.type);
        return SPI_prepare(sql->data, 1, &type);
    };

    // The ids go in chunks, so that the planner can choose between the child's index and a scan.
    const int chunk_size = std::min(maintenance_work_mem, 64 * 1024) * 4;
    MemoryContext caller = CurrentMemoryContext;
    ArrayBuildState *chunk = nullptr;
    const auto look_up_chunk = [&] {
        if (execute_on_child(key.child, make_plan, makeArrayResult(chunk, CurrentMemoryContext),
                             false))
            refuse();
        chunk = nullptr;
    };
    scan_column(key.parent, leaf, guards::push_latest_snapshot(), [&](Datum id) {
        const std::optional<Datum> value = convert(id, key.parent, key.child);
        if (!value)
            return;
        chunk = accumArrayResult(chunk, *value, false, key.child.type, caller);
        if (chunk->nelems == chunk_size)
            look_up_chunk();
    });
    PopActiveSnapshot();
    if (chunk)
        look_up_chunk();
}

void scan_column(const Column &column, Oid leaf, Snapshot snapshot,
                 guards::Callback<void(Datum)> visit) {
    List *expressions = list_make1(guards::column_named(leaf, column.name()));
    guards::Selection::make(column.table, leaf, expressions)
        ->scan(snapshot, [&](const guards::Row &row) {
            if (!row.values.is_null(0))
                visit(row.values.datums[0]);
        });
}

} // namespace uuidx::foreign_keys
