// A ledger on the direct path. Its triggers, rules, policies and privileges play no part.
#include "pg/guards/storage_paths.hpp"

#ifndef UUIDX_YUGABYTE

#include "pg/guards/own_ddl.hpp"
#include "pg/owner.hpp"
#include "pg/table_access.hpp"

extern "C" {
#include "access/heapam.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/smgr.h"
#include "utils/datum.h"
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
          slot(table_slot_create(table, nullptr)) {
        Assert(shape.key_count > 0);
    }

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

    // Calls found(indexed) for each entry with the key, or for all without one, until it returns
    // false. The argument is the address that the index has, from which HOT updates lead on.
    template <typename Found>
    void search(const Values *key, Snapshot snapshot, Found found) const {
        Relation index = open_key();
        std::array<ScanKeyData, INDEX_MAX_KEYS> keys;
        const int count = key ? shape.key_count : 0;
        for (int i = 0; i < count; i++)
            keys[i] = equality_key(index, i, key->datums[i], key->is_null(i));
        IndexScanDesc scan = begin_index_scan(table, index, snapshot, std::span(keys).first(count));
        while (const ItemPointerData *next = index_getnext_tid(scan, ForwardScanDirection)) {
            CHECK_FOR_INTERRUPTS();
            const ItemPointerData indexed = *next;
            if (index_fetch_heap(scan, slot) && !found(indexed))
                break;
        }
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

    // Whether the table has that block. Like the visibility map, this trusts the size that was seen
    // last, which is forgotten when the table shrinks.
    bool has_block(BlockNumber block) const {
        const BlockNumber known = RelationGetSmgr(table)->smgr_cached_nblocks[MAIN_FORKNUM];
        return (known != InvalidBlockNumber && block < known) ||
               block < RelationGetNumberOfBlocks(table);
    }

    // Fetches what an index entry with this address would, and returns whether it has the key.
    bool fetch_at(ItemPointerData address, Values key, Snapshot snapshot) const {
        if (!ItemPointerIsValid(&address) || !has_block(ItemPointerGetBlockNumber(&address)) ||
            !fetch_indexed_row(table, address, snapshot, slot))
            return false;
        for (int i = 0; i < shape.key_count; i++) {
            const Form_pg_attribute column = TupleDescAttr(table->rd_att, shape.key[i] - 1);
            bool is_null;
            const Datum found = slot_getattr(slot, shape.key[i], &is_null);
            if (is_null != key.is_null(i) ||
                (!is_null &&
                 !datum_image_eq(found, key.datums[i], column->attbyval, column->attlen)))
                return false;
        }
        return true;
    }

    // As Ledger::find(), but it tries the hint before the index, and then corrects the hint.
    std::optional<Entry> find(Values key, ItemPointerData *hint) const {
        for (;;) {
            SnapshotData dirty{};
            InitDirtySnapshot(dirty);
            bool found = fetch_at(*hint, key, &dirty);
            if (!found)
                search(&key, &dirty, [&](ItemPointerData indexed) {
                    *hint = indexed;
                    found = true;
                    return false;
                });
            if (!found)
                return std::nullopt;

            Entry latest = entry();
            const TransactionId holder = TransactionIdIsValid(dirty.xmin) ? dirty.xmin : dirty.xmax;
            if (!TransactionIdIsValid(holder))
                return latest;
            ExecClearTuple(slot);
            if (dirty.speculativeToken != 0)
                SpeculativeInsertionWait(holder, dirty.speculativeToken);
            else
                XactLockTableWait(holder, table, &latest.address, XLTW_InsertIndexUnique);
        }
    }

    // A speculative insertion, as ON CONFLICT makes: if it has to be taken back, whoever has met
    // the row meanwhile waits only for that, and not for the whole transaction.
    bool insert(Values key, Datum value) const {
        store(slot, key, value);
        const TransactionId xid = GetCurrentTransactionId();
        const uint32 token = SpeculativeInsertionLockAcquire(xid);
        table_tuple_insert_speculative(table, slot, GetCurrentCommandId(true), 0, nullptr, token);
        const bool is_new = add_to_indexes(UNIQUE_CHECK_PARTIAL);
        table_tuple_complete_speculative(table, slot, token, is_new);
        SpeculativeInsertionLockRelease(xid);
        return is_new;
    }

    // A ledger has no replica identity. A subscriber would stop at its updates, but is never sent
    // its deletions, and it discards insertions.
    bool replace(Values key, const Entry &found, Datum value, bool is_published) const {
        if (found.is_ours)
            CommandCounterIncrement();
        store(slot, key, value);
        bool needs_index_entries = true;
        if ((is_published ? delete_row(table, found.address, true)
                          : update_row(table, found.address, slot, &needs_index_entries)) != TM_Ok)
            return false;
        if (is_published)
            simple_table_tuple_insert(table, slot);
        // Until this transaction ends, the old version keeps others from inserting the key.
        if (needs_index_entries)
            add_to_indexes(UNIQUE_CHECK_NO);
        return true;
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
    ItemPointerData no_hint{};
    const std::optional<Entry> entry = ledger.find(key, &no_hint);
    ledger.close();
    return entry;
}

std::optional<Datum> read_entry(const Guard &guard, Values key, Snapshot snapshot) {
    const OpenLedger ledger(guard);
    std::optional<Datum> value;
    ledger.search(&key, snapshot, [&](ItemPointerData) {
        value = ledger.entry().value;
        return false;
    });
    ledger.close();
    return value;
}

bool insert_entry(const Guard &guard, Values key, Datum value) {
    const OpenLedger ledger(guard);
    const bool is_new = ledger.insert(key, value);
    ledger.close();
    return is_new;
}

bool replace_entry(const Guard &guard, Values key, const Entry &found, Datum value) {
    const OpenLedger ledger(guard);
    const bool replaced =
        ledger.is_current(found) && ledger.replace(key, found, value, Ledger{guard}.is_published());
    ledger.close();
    return replaced;
}

// The caller's snapshot keeps an entry that was found from being pruned before it is replaced.
void change_entry(const Guard &guard, Values key, ItemPointerData *hint, EntryChange change) {
    const OpenLedger ledger(guard);
    const bool is_published = Ledger{guard}.is_published();
    for (;;) {
        const std::optional<Entry> found = ledger.find(key, hint);
        const std::optional<Datum> value = change(found);
        if (!value || (found ? ledger.replace(key, *found, *value, is_published)
                             : ledger.insert(key, *value)))
            break;
        CHECK_FOR_INTERRUPTS();
    }
    ledger.close();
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
    ledger.search(nullptr, snapshot, [&](ItemPointerData) {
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
                               change_entry, remove_entry, scan_entries, load_entries};

} // namespace uuidx::guards

#endif
