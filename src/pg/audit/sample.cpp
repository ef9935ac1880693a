// How uuidx_audit() looks into users' tables.
//
// A query would have the planner run code that the table's owner chose, with the caller's rights
// (see run_as_owner.hpp). These functions read through the table and index interfaces instead,
// which runs no one's code. So they check the caller's privileges themselves. They keep no lock:
// thousands of tables would not fit into the lock table, and DDL would wait for the caller's
// commit.
#include "pg/compat.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"
#ifndef UUIDX_YUGABYTE
#include "pg/table_access.hpp"
#endif

extern "C" {
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/partition.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
}

namespace uuidx::audit {
namespace {

// Whether the caller may read that column in every row. InvalidAttrNumber asks for all columns.
bool may_read(Oid table, AttrNumber column) {
    bool is_gone = false;
    const Oid user = GetUserId();
    const bool granted = pg_class_aclcheck_ext(table, user, ACL_SELECT, &is_gone) == ACLCHECK_OK ||
                         (column > 0 && pg_attribute_aclcheck_ext(table, column, user, ACL_SELECT,
                                                                  &is_gone) == ACLCHECK_OK);
    const Oid schema = get_rel_namespace(table);
    return granted && OidIsValid(schema) && compat::may_use_schema(schema) &&
           check_enable_rls(table, InvalidOid, true) != RLS_ENABLED;
}

bool has_readable_rows(Relation relation) {
    const char kind = relation->rd_rel->relkind;
    return (kind == RELKIND_RELATION || kind == RELKIND_SEQUENCE) &&
           !RELATION_IS_OTHER_TEMP(relation) &&
           (RelationIsPermanent(relation) || !RecoveryInProgress());
}

// Opens a leaf, which is the table itself or a partition of it. As in a query, the privileges on
// the table count. Null if the caller may not read the leaf, or it has been dropped.
Relation open_leaf(Oid table, Oid leaf, AttrNumber column) {
    if (!may_read(table, column))
        return nullptr;
    if (leaf != table && !list_member_oid(get_partition_ancestors(leaf), table))
        return nullptr;
    Relation relation = try_relation_open(leaf, AccessShareLock);
    if (relation && !has_readable_rows(relation)) {
        relation_close(relation, AccessShareLock);
        return nullptr;
    }
    return relation;
}

bool is_stored_here(Oid leaf) {
    return !yugabyte::running() && !citus::is_distributed(leaf);
}

#ifndef UUIDX_YUGABYTE

struct Sample {
    Relation table;
    AttrNumber column;
    TupleTableSlot *row;
    ArrayBuildState *values;

    // Adds the current row's value as text, cut to a length that is beyond any id's.
    void add() const {
        constexpr int longest = 40;
        bool is_null;
        const Datum value = slot_getattr(row, column, &is_null);
        if (is_null)
            return;
        Oid output;
        bool is_varlena;
        getTypeOutputInfo(TupleDescAttr(table->rd_att, column - 1)->atttypid, &output, &is_varlena);
        char *whole = OidOutputFunctionCall(output, value);
        const int length = pg_mbcliplen(whole, static_cast<int>(strlen(whole)), longest);
        accumArrayResult(values, PointerGetDatum(cstring_to_text_with_len(whole, length)), false,
                         TEXTOID, CurrentMemoryContext);
        pfree(whole);
    }
};

void read_first_rows(const Sample &sample) {
    TableScanDesc scan =
        table_beginscan_strat(sample.table, GetActiveSnapshot(), 0, nullptr, true, false);
    for (int n = 0; n < 20 && table_scan_getnextslot(scan, ForwardScanDirection, sample.row); n++)
        sample.add();
    table_endscan(scan);
}

void read_index_end(const Sample &sample, Relation index, ScanDirection direction, ScanKey key) {
    IndexScanDesc scan =
        begin_index_scan(sample.table, index, GetActiveSnapshot(), {key, key ? 1U : 0U});
    for (int n = 0; n < 10 && index_getnext_slot(scan, direction, sample.row); n++)
        sample.add();
    index_endscan(scan);
}

// Odd values gather at the ends of an index: the greatest integer, a random UUID among ordered
// ones, a word among ids. But among many random UUIDs, those with a time are at neither end: they
// are just below the UUID of the present.
void read_index(const Sample &sample, Relation index, Datum present) {
    const bool leads = index->rd_index->indkey.values[0] == sample.column;
    ScanKeyData key;
    ScanKeyEntryInitialize(&key, SK_ISNULL | SK_SEARCHNOTNULL, 1, InvalidStrategy, InvalidOid,
                           InvalidOid, InvalidOid, 0);
    read_index_end(sample, index, ForwardScanDirection, leads ? &key : nullptr);
    read_index_end(sample, index, BackwardScanDirection, leads ? &key : nullptr);

    if (leads && index->rd_opcintype[0] == UUIDOID) {
        const bool descends = index->rd_indoption[0] & INDOPTION_DESC;
        ScanKeyInit(&key, 1, BTLessEqualStrategyNumber, F_UUID_LE, present);
        read_index_end(sample, index, descends ? ForwardScanDirection : BackwardScanDirection,
                       &key);
    }
}

// Returns null unless the index is a valid B-tree on the table. Which rows an index holds, and in
// what order, reveals something of the other columns that it uses. So the caller must be allowed to
// read those too.
Relation open_index(const Sample &sample, Oid id, bool may_read_all_columns) {
    if (!list_member_oid(RelationGetIndexList(sample.table), id))
        return nullptr;
    Relation index = try_relation_open(id, AccessShareLock);
    if (!index)
        return nullptr;
    const bool reveals_no_other_column =
        index->rd_index->indkey.values[0] == sample.column &&
        heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, nullptr);
    if (index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indisvalid &&
        (may_read_all_columns || reveals_no_other_column))
        return index;
    relation_close(index, AccessShareLock);
    return nullptr;
}

void read_sample(Sample sample, Oid index_id, bool may_read_all_columns, Datum present) {
    sample.row = table_slot_create(sample.table, nullptr);
    if (Relation index = open_index(sample, index_id, may_read_all_columns)) {
        read_index(sample, index, present);
        relation_close(index, AccessShareLock);
    } else {
        read_first_rows(sample);
    }
    ExecDropSingleTupleTableSlot(sample.row);
}

// Counts the rows on an even spread of pages, and scales that to all pages.
double estimate_rows(Relation table, int most_pages) {
    const uint64 pages = RelationGetNumberOfBlocks(table);
    const uint64 chosen = std::min<uint64>(pages, std::max(most_pages, 1));
    TupleTableSlot *row = table_slot_create(table, nullptr);
    double rows = 0;
    for (uint64 n = 0; n < chosen; n++) {
        const auto page = static_cast<BlockNumber>(n * pages / chosen);
        ItemPointerData first, last;
        ItemPointerSet(&first, page, FirstOffsetNumber);
        ItemPointerSet(&last, page, MaxOffsetNumber);
        TableScanDesc scan = begin_range_scan(table, GetActiveSnapshot(), first, last);
        while (table_scan_getnextslot_tidrange(scan, ForwardScanDirection, row))
            rows += static_cast<double>(pages) / static_cast<double>(chosen);
        table_endscan(scan);
    }
    ExecDropSingleTupleTableSlot(row);
    return rows;
}

#endif

} // namespace

// Returns a few values of a column: none if the caller may not read it, and null if only a query
// can reach the rows.
SQL_FUNCTION(uuidx_audit_read) {
    const Oid table = PG_GETARG_OID(0), leaf = PG_GETARG_OID(1);
    const char *column = NameStr(*PG_GETARG_NAME(2));
    ArrayBuildState *values = initArrayResult(TEXTOID, CurrentMemoryContext, false);

    if (Relation relation = open_leaf(table, leaf, get_attnum(table, column))) {
        fcinfo->isnull = !is_stored_here(leaf);
#ifndef UUIDX_YUGABYTE
        const Sample sample{relation, get_attnum(leaf, column), nullptr, values};
        if (!fcinfo->isnull && sample.column > 0)
            read_sample(sample, PG_GETARG_OID(3), may_read(table, InvalidAttrNumber),
                        PG_GETARG_DATUM(4));
#endif
        relation_close(relation, AccessShareLock);
    }
    return makeArrayResult(values, CurrentMemoryContext);
}

// Estimates a leaf's rows. Null if the caller may not read the table, or its pages cannot be read.
SQL_FUNCTION(uuidx_audit_count) {
    const Oid leaf = PG_GETARG_OID(1);
    std::optional<double> rows;
    if (Relation relation = open_leaf(PG_GETARG_OID(0), leaf, InvalidAttrNumber)) {
#ifndef UUIDX_YUGABYTE
        if (is_stored_here(leaf) && relation->rd_tableam->scan_getnextslot_tidrange)
            rows = estimate_rows(relation, PG_GETARG_INT32(2));
#endif
        relation_close(relation, AccessShareLock);
    }
    fcinfo->isnull = !rows;
    return Float8GetDatum(rows.value_or(0));
}

} // namespace uuidx::audit
