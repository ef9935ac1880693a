// Reading and writing rows without SQL, the same way on all versions of PostgreSQL. Not for
// YugabyteDB, whose rows are not in this server's files.
#pragma once

#include "pg/compat.hpp"

extern "C" {
#include "access/relscan.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace uuidx {

// Version 19 gives each scan and write one more argument, of options.
#if PG_VERSION_NUM >= 190000
#define UUIDX_NO_OPTIONS , 0
#else
#define UUIDX_NO_OPTIONS
#endif

inline TableScanDesc begin_table_scan(Relation table, Snapshot snapshot) {
    return table_beginscan(table, snapshot, 0, nullptr UUIDX_NO_OPTIONS);
}

inline TableScanDesc begin_range_scan(Relation table, Snapshot snapshot, ItemPointerData first,
                                      ItemPointerData last) {
    return table_beginscan_tidrange(table, snapshot, &first, &last UUIDX_NO_OPTIONS);
}

inline IndexScanDesc begin_index_scan(Relation table, Relation index, Snapshot snapshot,
                                      std::span<ScanKeyData> keys) {
    const int count = int(keys.size());
#if PG_VERSION_NUM >= 180000
    IndexScanDesc scan =
        index_beginscan(table, index, snapshot, nullptr, count, 0 UUIDX_NO_OPTIONS);
#else
    IndexScanDesc scan = index_beginscan(table, index, snapshot, count, 0);
#endif
    index_rescan(scan, keys.data(), count, nullptr, 0);
    return scan;
}

// Fetches the row that an index entry with this address would lead to. The block must exist.
inline bool fetch_indexed_row(Relation table, ItemPointerData address, Snapshot snapshot,
                              TupleTableSlot *slot) {
    IndexFetchTableData *fetch = table_index_fetch_begin(table UUIDX_NO_OPTIONS);
    bool has_more = false;
    const bool found = table_index_fetch_tuple(fetch, &address, snapshot, slot, &has_more, nullptr);
    table_index_fetch_end(fetch);
    return found;
}

// The condition that a column of a B-tree index, counted from 0, has this value.
inline ScanKeyData equality_key(Relation index, int column, Datum value, bool is_null) {
    const Oid type = index->rd_opcintype[column];
    const Oid equals =
        get_opfamily_member(index->rd_opfamily[column], type, type, BTEqualStrategyNumber);
    ScanKeyData key;
    ScanKeyEntryInitialize(&key, is_null ? SK_ISNULL | SK_SEARCHNULL : 0, AttrNumber(column + 1),
                           is_null ? InvalidStrategy : BTEqualStrategyNumber, InvalidOid,
                           index->rd_indcollation[column],
                           is_null ? InvalidOid : get_opcode(equals), value);
    return key;
}

inline TM_Result delete_row(Relation table, ItemPointerData address, bool wait) {
    TM_FailureData failure;
#if PG_VERSION_NUM >= 190000
    return table_tuple_delete(table, &address, GetCurrentCommandId(true), 0, InvalidSnapshot,
                              InvalidSnapshot, wait, &failure);
#else
    return table_tuple_delete(table, &address, GetCurrentCommandId(true), InvalidSnapshot,
                              InvalidSnapshot, wait, &failure, false);
#endif
}

inline TM_Result update_row(Relation table, ItemPointerData address, TupleTableSlot *row,
                            bool *needs_index_entries) {
    TM_FailureData failure;
    LockTupleMode mode;
#if PG_VERSION_NUM >= 160000
    TU_UpdateIndexes indexes = TU_None;
#else
    bool indexes = false;
#endif
    const TM_Result result =
        table_tuple_update(table, &address, row, GetCurrentCommandId(true) UUIDX_NO_OPTIONS,
                           InvalidSnapshot, InvalidSnapshot, true, &failure, &mode, &indexes);
    *needs_index_entries = indexes != decltype(indexes){};
    return result;
}

#undef UUIDX_NO_OPTIONS

// The transaction that is changing or deleting this version of a row, or InvalidTransactionId if
// none is. Empty if the version is gone.
inline std::optional<TransactionId> find_changer(Relation table, ItemPointerData address,
                                                 TupleTableSlot *slot) {
    SnapshotData dirty{};
    InitDirtySnapshot(dirty);
    if (!table_tuple_fetch_row_version(table, &address, &dirty, slot))
        return std::nullopt;
    return dirty.xmax;
}

} // namespace uuidx
