// A ledger on the direct path. Its triggers, rules, policies and privileges play no part.
#include "pg/guards/storage_paths.hpp"

#ifndef UUIDX_YUGABYTE

#include "pg/guards/setup.hpp"
#include "pg/guards/table_access.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "access/heapam.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
}

namespace uuidx::guards {
namespace {

// A ledger that is open for the length of one operation.
struct OpenLedger {
    const LedgerShape &shape;
    Relation table;
    TupleTableSlot *slot;

    explicit OpenLedger(const Guard &guard)
        : shape(guard.shape), table(table_open(guard.ledger, NoLock)),
          slot(table_slot_create(table, nullptr)) {}

    void close() const {
        ExecDropSingleTupleTableSlot(slot);
        table_close(table, NoLock);
    }

    void store(TupleTableSlot *row, Values key, Datum value) const {
        ExecClearTuple(row);
        std::fill_n(row->tts_isnull, row->tts_tupleDescriptor->natts, true);
        for (int i = 0; i < shape.key_count; i++) {
            row->tts_values[shape.key[i] - 1] = key.datums[i];
            row->tts_isnull[shape.key[i] - 1] = key.is_null(i);
        }
        row->tts_values[shape.value - 1] = value;
        row->tts_isnull[shape.value - 1] = false;
        ExecStoreVirtualTuple(row);
    }

    // The entry that is in the slot.
    Entry entry() const {
        bool is_null;
        const Datum value = slot_getattr(slot, shape.value, &is_null);
        const TransactionId xmin =
            HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(slot, false, nullptr)->t_data);
        return {is_null ? 0 : value, slot->tts_tid, TransactionIdIsCurrentTransactionId(xmin)};
    }

    // Enters the slot's row into each index, also into one that is being built concurrently.
    // Returns false if a unique index may have the key already.
    bool add_to_indexes(IndexUniqueCheck check) const {
        bool is_unique = true;
        slot_getallattrs(slot);
        for (const ListCell &cell : cells(RelationGetIndexList(table))) {
            Relation index = index_open(cell.oid_value, RowExclusiveLock);
            const FormData_pg_index &definition = *index->rd_index;
            std::array<Datum, INDEX_MAX_KEYS> values;
            std::array<bool, INDEX_MAX_KEYS> nulls;
            for (int i = 0; i < definition.indnatts; i++) {
                if (definition.indkey.values[i] <= 0)
                    elog(ERROR, "index \"%s\" has an expression", RelationGetRelationName(index));
                values[i] = slot->tts_values[definition.indkey.values[i] - 1];
                nulls[i] = slot->tts_isnull[definition.indkey.values[i] - 1];
            }
            const bool checks = definition.indisunique && check != UNIQUE_CHECK_NO;
            if (definition.indisready &&
                !index_insert(index, values.data(), nulls.data(), &slot->tts_tid, table,
                              checks ? check : UNIQUE_CHECK_NO, false, nullptr))
                is_unique &= !checks;
            index_close(index, NoLock);
        }
        return is_unique;
    }

    // Calls found() for each entry with the key, or for all without one, until it returns false.
    template <typename Found>
    void search(const Values *key, Snapshot snapshot, Found found) const {
        Relation index = open_key();
        std::array<ScanKeyData, INDEX_MAX_KEYS> keys;
        const int count = key ? shape.key_count : 0;
        for (int i = 0; i < count; i++)
            keys[i] = equality_key(index, i, key->datums[i], key->is_null(i));
        IndexScanDesc scan = begin_index_scan(table, index, snapshot, std::span(keys).first(count));
        while (index_getnext_slot(scan, ForwardScanDirection, slot) && found())
            CHECK_FOR_INTERRUPTS();
        index_endscan(scan);
        index_close(index, NoLock);
    }

    // REINDEX CONCURRENTLY replaces the index without a lock that we would notice.
    Relation open_key() const {
        for (const ListCell &cell : cells(RelationGetIndexList(table))) {
            Relation index = index_open(cell.oid_value, AccessShareLock);
            if (index->rd_index->indisunique && index->rd_index->indisvalid)
                return index;
            index_close(index, AccessShareLock);
        }
        elog(ERROR, "table \"%s\" has no valid unique index", RelationGetRelationName(table));
    }

    // Whether the entry is still the latest. It then can be changed by the current command.
    bool is_current(const Entry &entry) const {
        if (entry.is_ours)
            CommandCounterIncrement();
        return find_changer(table, entry.address, slot) == InvalidTransactionId;
    }
};

std::optional<Entry> find_entry(const Guard &guard, Values key) {
    const OpenLedger ledger(guard);
    for (;;) {
        SnapshotData dirty{};
        InitDirtySnapshot(dirty);
        std::optional<Entry> entry;
        ledger.search(&key, &dirty, [&] {
            entry = ledger.entry();
            return false;
        });
        const TransactionId holder = TransactionIdIsValid(dirty.xmin) ? dirty.xmin : dirty.xmax;
        if (!entry || !TransactionIdIsValid(holder)) {
            ledger.close();
            return entry;
        }
        ExecClearTuple(ledger.slot);
        if (dirty.speculativeToken != 0)
            SpeculativeInsertionWait(holder, dirty.speculativeToken);
        else
            XactLockTableWait(holder, ledger.table, &entry->address, XLTW_InsertIndexUnique);
    }
}

std::optional<Datum> read_entry(const Guard &guard, Values key, Snapshot snapshot) {
    const OpenLedger ledger(guard);
    std::optional<Datum> value;
    ledger.search(&key, snapshot, [&] {
        value = ledger.entry().value;
        return false;
    });
    ledger.close();
    return value;
}

// A speculative insertion, as ON CONFLICT makes: if it has to be taken back, whoever has met the
// row meanwhile waits only for that, and not for the whole transaction.
bool insert_entry(const Guard &guard, Values key, Datum value) {
    const OpenLedger ledger(guard);
    ledger.store(ledger.slot, key, value);
    const TransactionId xid = GetCurrentTransactionId();
    const uint32 token = SpeculativeInsertionLockAcquire(xid);
    table_tuple_insert_speculative(ledger.table, ledger.slot, GetCurrentCommandId(true), 0, nullptr,
                                   token);
    const bool is_new = ledger.add_to_indexes(UNIQUE_CHECK_PARTIAL);
    table_tuple_complete_speculative(ledger.table, ledger.slot, token, is_new);
    SpeculativeInsertionLockRelease(xid);
    ledger.close();
    return is_new;
}

// A ledger has no replica identity. A subscriber would stop at its updates, but is never sent its
// deletions, and it discards insertions.
bool replace_entry(const Guard &guard, Values key, const Entry &found, Datum value) {
    const OpenLedger ledger(guard);
    bool replaced = ledger.is_current(found), needs_index_entries = true;
    ledger.store(ledger.slot, key, value);
    if (replaced && Ledger{guard}.is_published()) {
        replaced = delete_row(ledger.table, found.address, true) == TM_Ok;
        if (replaced)
            simple_table_tuple_insert(ledger.table, ledger.slot);
    } else if (replaced) {
        replaced =
            update_row(ledger.table, found.address, ledger.slot, &needs_index_entries) == TM_Ok;
    }
    // Until this transaction ends, the old version keeps others from inserting the key.
    if (replaced && needs_index_entries)
        ledger.add_to_indexes(UNIQUE_CHECK_NO);
    ledger.close();
    return replaced;
}

bool remove_entry(const Guard &guard, Values, const Entry &found) {
    const OpenLedger ledger(guard);
    const bool removed =
        ledger.is_current(found) && delete_row(ledger.table, found.address, false) == TM_Ok;
    ledger.close();
    return removed;
}

void scan_entries(const Guard &guard, Snapshot snapshot, EntryVisitor visit) {
    const OpenLedger ledger(guard);
    MemoryContext per_entry =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx entry", ALLOCSET_DEFAULT_SIZES);
    ledger.search(nullptr, snapshot, [&] {
        std::array<Datum, INDEX_MAX_KEYS> datums;
        std::array<bool, INDEX_MAX_KEYS> nulls;
        for (int i = 0; i < guard.shape.key_count; i++)
            datums[i] = slot_getattr(ledger.slot, guard.shape.key[i], &nulls[i]);
        MemoryContext caller = MemoryContextSwitchTo(per_entry);
        visit({datums.data(), nulls.data()}, ledger.entry());
        MemoryContextSwitchTo(caller);
        MemoryContextReset(per_entry);
        return true;
    });
    MemoryContextDelete(per_entry);
    ledger.close();
}

// Fills the table as COPY would, and builds the index afterwards.
void load_entries(const Guard &guard, EntrySource next) {
    const OpenLedger ledger(guard);
    MemoryContext per_batch =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx entries", ALLOCSET_DEFAULT_SIZES);
    BulkInsertState bulk = GetBulkInsertState();
    std::array<TupleTableSlot *, 512> slots{};
    TupleDesc shape = CreateTupleDescCopy(RelationGetDescr(ledger.table));
    bool loaded_any = false;
    for (size_t count = slots.size(); count == slots.size();) {
        Values key;
        Datum value;
        for (count = 0; count < slots.size() && next(&key, &value); count++) {
            if (!slots[count])
                slots[count] = MakeSingleTupleTableSlot(shape, &TTSOpsHeapTuple);
            ledger.store(slots[count], key, value);
            ExecMaterializeSlot(slots[count]);
        }
        CHECK_FOR_INTERRUPTS();
        MemoryContext caller = MemoryContextSwitchTo(per_batch);
        table_multi_insert(ledger.table, slots.data(), int(count), GetCurrentCommandId(true), 0,
                           bulk);
        MemoryContextSwitchTo(caller);
        MemoryContextReset(per_batch);
        loaded_any |= count > 0;
    }
    FreeBulkInsertState(bulk);
    table_finish_bulk_insert(ledger.table, 0);
    MemoryContextDelete(per_batch);
    ledger.close();
    if (loaded_any)
        run_ddl(guard.ledger, psprintf("REINDEX TABLE %s", sql_name(guard.ledger)));
}

} // namespace

const LedgerPath direct_ledger{find_entry,   read_entry,   insert_entry, replace_entry,
                               remove_entry, scan_entries, load_entries};

} // namespace uuidx::guards

#endif
