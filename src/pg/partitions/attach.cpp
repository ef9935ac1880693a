// Attaching and detaching for uuidx_keep_partitions(); src/sql/partitions.sql has the rest.
//
// PostgreSQL attaches no partition while the default partition holds rows of its range. Moving them
// by DELETE and INSERT would fire triggers: foreign keys would cascade, gapless numbers would be
// given again, and users' own triggers would record changes that never were. But seen from the
// partitioned table no row changes, so every constraint on it still holds if no trigger fires at
// all. The rows are therefore moved through the table interface. That is safe only as a whole, and
// any owner can call this code, so one call takes the rows out, attaches, and puts them back.
//
// They go back only after the attach, so that logical replication sends them as rows of the table.
#include "pg/catalog_scan.hpp"
#include "pg/guards/calls.hpp"
#include "pg/guards/setup.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"
#include "pg/run_as_owner.hpp"

extern "C" {
#include "access/tableam.h"
#include "access/tupconvert.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "commands/tablecmds.h"
#include "executor/executor.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/snapmgr.h"
}

namespace uuidx::partitions {
namespace {

struct NewPartition {
    Oid table, partition;
    char *from, *to;
};

NewPartition new_partition(FunctionCallInfo fcinfo) {
    return {PG_GETARG_OID(0), PG_GETARG_OID(1), text_to_cstring(PG_GETARG_TEXT_PP(2)),
            text_to_cstring(PG_GETARG_TEXT_PP(3))};
}

void attach(const NewPartition &added) {
    run_as_owner(added.table,
                 psprintf("ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)",
                          sql_name(added.table), sql_name(added.partition),
                          quote_literal_cstr(added.from), quote_literal_cstr(added.to)));
}

[[noreturn]] void refuse_move(Oid table, const char *reason) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot move rows out of the default partition of \"%s\": %s",
                   get_rel_name(table), reason));
}

#ifndef UUIDX_YUGABYTE

// Whether a foreign key refers to the partition itself. One that refers to the partitioned table
// has a row in pg_constraint for each partition too, but those rows have a parent.
bool is_referenced_directly(Oid partition) {
    bool found = false;
    scan_catalog(ConstraintRelationId, ConstraintParentIndexId,
                 {{Anum_pg_constraint_conparentid, InvalidOid}}, [&](HeapTuple row, TupleDesc) {
                     found |= reinterpret_cast<Form_pg_constraint>(GETSTRUCT(row))->confrelid ==
                              partition;
                 });
    return found;
}

Datum parse_bound(PartitionKey key, char *bound) {
    Oid input, parameter;
    getTypeInputInfo(key->parttypid[0], &input, &parameter);
    return OidInputFunctionCall(input, bound, parameter, key->parttypmod[0]);
}

// Deletes the rows that belong in the new partition, and returns them in that table's layout.
Tuplestorestate *take_rows(const NewPartition &added, Relation table, Relation source,
                           TupleDesc layout) {
    PartitionKey key = RelationGetPartitionKey(table);
    if (key->strategy != PARTITION_STRATEGY_RANGE || key->partnatts != 1 || key->partattrs[0] == 0)
        refuse_move(added.table, "the table is not partitioned by range of one column");
    const AttrNumber column =
        get_attnum(RelationGetRelid(source), get_attname(added.table, key->partattrs[0], false));
    const Datum from = parse_bound(key, added.from), to = parse_bound(key, added.to);
    const auto is_below = [&](Datum id, Datum bound) {
        return DatumGetInt32(
                   FunctionCall2Coll(key->partsupfunc, key->partcollation[0], id, bound)) < 0;
    };

    Tuplestorestate *rows = tuplestore_begin_heap(false, false, maintenance_work_mem);
    const TupleConversionMap *map = convert_tuples_by_name(RelationGetDescr(source), layout);
    TupleTableSlot *row = table_slot_create(source, nullptr);
    TupleTableSlot *converted = MakeSingleTupleTableSlot(layout, &TTSOpsVirtual);
    Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
    TableScanDesc scan = table_beginscan_strat(source, snapshot, 0, nullptr, true, false);
    EState *state = CreateExecutorState();
    MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(state));
    while (table_scan_getnextslot(scan, ForwardScanDirection, row)) {
        CHECK_FOR_INTERRUPTS();
        bool is_null;
        const Datum id = slot_getattr(row, column, &is_null);
        if (!is_null && !is_below(id, from) && is_below(id, to)) {
            tuplestore_puttupleslot(rows, map ? execute_attr_map_slot(map->attrMap, row, converted)
                                              : row);
            simple_table_tuple_delete(source, &row->tts_tid, snapshot);
        }
        ResetPerTupleExprContext(state);
    }
    MemoryContextSwitchTo(caller);
    FreeExecutorState(state);
    table_endscan(scan);
    UnregisterSnapshot(snapshot);
    ExecDropSingleTupleTableSlot(converted);
    ExecDropSingleTupleTableSlot(row);
    return rows;
}

// Leaves the indexes for REINDEX to fill.
int64 put_rows(Oid partition, Tuplestorestate *rows) {
    Relation target = table_open(partition, NoLock);
    TupleTableSlot *row = MakeSingleTupleTableSlot(RelationGetDescr(target), &TTSOpsMinimalTuple);
    EState *state = CreateExecutorState();
    ResultRelInfo *result = makeNode(ResultRelInfo);
    InitResultRelInfo(result, target, 0, nullptr, 0);
    int64 count = 0;
    for (; tuplestore_gettupleslot(rows, true, false, row); count++) {
        CHECK_FOR_INTERRUPTS();
        // A check that is NOT VALID on the table is valid on the new partition.
        if (target->rd_att->constr)
            ExecConstraints(result, row, state);
        ExecPartitionCheck(result, row, state, true);
        MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(state));
        simple_table_tuple_insert(target, row);
        MemoryContextSwitchTo(caller);
        ResetPerTupleExprContext(state);
    }
    FreeExecutorState(state);
    ExecDropSingleTupleTableSlot(row);
    table_close(target, NoLock);
    return count;
}

int64 attach_with_rows(const NewPartition &added) {
    // This lock also keeps out a reader that would plan without the new partition, but run after
    // the move.
    Relation table = table_open(added.table, AccessExclusiveLock);
    const Oid default_partition = get_default_partition_oid(added.table);
    if (get_rel_relkind(default_partition) != RELKIND_RELATION ||
        get_rel_relkind(added.partition) != RELKIND_RELATION)
        refuse_move(added.table, "it is not a plain table");
    require_owner(default_partition);
    Relation source = table_open(default_partition, AccessExclusiveLock);
    Relation target = table_open(added.partition, AccessExclusiveLock);
    CheckTableNotInUse(source, "ATTACH PARTITION");
    CheckCmdReplicaIdentity(source, CMD_DELETE);
    if (RELATION_IS_OTHER_TEMP(source))
        refuse_move(added.table, "it is another session's");
    if (is_referenced_directly(default_partition))
        refuse_move(added.table, "a foreign key refers to that partition itself");

    // Loading the partition key, and checking constraints, runs the owner's code.
    Tuplestorestate *rows = as_owner(
        added.table, [&] { return take_rows(added, table, source, RelationGetDescr(target)); });
    for (Relation relation : {target, source, table})
        table_close(relation, NoLock);
    CommandCounterIncrement();

    attach(added);
    if (!get_rel_relispartition(added.partition) ||
        get_partition_parent(added.partition, false) != added.table)
        refuse_move(added.table, "a schema was renamed meanwhile");
    const int64 count = as_owner(added.table, [&] { return put_rows(added.partition, rows); });
    tuplestore_end(rows);
    run_as_owner(added.partition, psprintf("REINDEX TABLE %s", sql_name(added.partition)));

    // The registry of a global uniqueness guard records which partition each row is in.
    for (const auto *guard : items<guards::Guard>(guards::guards_on(added.partition)))
        if (guards::begin_write(*guard))
            guards::catch_up(*guard, list_make1_oid(added.partition), guards::Cause::rows_arrived);
    return count;
}

#endif

} // namespace

SQL_FUNCTION(uuidx_attach_partition) {
    attach(new_partition(fcinfo));
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_attach_partition_with_rows) {
    const NewPartition added = new_partition(fcinfo);
    PreventCommandIfReadOnly("ATTACH PARTITION");
    require_owner(added.table);
    require_owner(added.partition);
#ifndef UUIDX_YUGABYTE
    if (!yugabyte::running() && !citus::is_distributed(added.table))
        PG_RETURN_INT64(attach_with_rows(added));
#endif
    refuse_move(added.table, "the table is distributed");
}

SQL_FUNCTION(uuidx_detach_partition) {
    const Oid table = PG_GETARG_OID(0);
    run_as_owner(table, psprintf("ALTER TABLE %s DETACH PARTITION %s", sql_name(table),
                                 sql_name(PG_GETARG_OID(1))));
    PG_RETURN_VOID();
}

} // namespace uuidx::partitions
