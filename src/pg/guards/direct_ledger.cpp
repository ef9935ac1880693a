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

Relation open_ledger(const Guard &guard) {
    Assert(guard.shape.key_count > 0);
    Relation table = table_open(guard.ledger, NoLock);
    if (table->rd_tableam != GetHeapamTableAmRoutine())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the %s \"%s\" must use the access method heap", guard.kind->ledger,
                       RelationGetRelationName(table)));
    return table;
}

// Fills in all columns of a ledger's row. Those that have been dropped are null.
void fill_row(Relation table, const LedgerShape &shape, Values key, Datum value, Datum *datums,
              bool *nulls) {
    std::fill_n(nulls, table->rd_att->natts, true);
    for (int i = 0; i < shape.key_count; i++) {
        datums[shape.key[i] - 1] = key.datums[i];
        nulls[shape.key[i] - 1] = key.is_null(i);
    }
    datums[shape.value - 1] = value;
    nulls[shape.value - 1] = false;
}

// Returns all indexes of the table, also one that is being built concurrently. Locking an index
// again takes time, so the caller may remember the last one that was locked.
List *lock_indexes(Relation table, Oid *last_locked) {
    List *indexes = RelationGetIndexList(table);
    for (const ListCell &index : cells(indexes))
        if (index.oid_value != *last_locked) {
            LockRelationOid(index.oid_value, RowExclusiveLock);
            *last_locked = index.oid_value;
        }
    return indexes;
}

// Returns false if it has checked, and a unique index may have the row's key already.
bool add_to_indexes(Relation table, List *indexes, Values row, ItemPointer address,
                    IndexUniqueCheck check) {
    bool is_unique = true;
    for (const ListCell &cell : cells(indexes)) {
        Relation index = index_open(cell.oid_value, NoLock);
        const FormData_pg_index &definition = *index->rd_index;
        std::array<Datum, INDEX_MAX_KEYS> datums;
        std::array<bool, INDEX_MAX_KEYS> nulls;
        for (int i = 0; i < definition.indnatts; i++) {
            if (definition.indkey.values[i] <= 0)
                elog(ERROR, "index \"%s\" has an expression", RelationGetRelationName(index));
            datums[i] = row.datums[definition.indkey.values[i] - 1];
            nulls[i] = row.nulls[definition.indkey.values[i] - 1];
        }
        const bool checks = definition.indisunique && check != UNIQUE_CHECK_NO;
        if (definition.indisready &&
            !index_insert(index, datums.data(), nulls.data(), address, table,
                          checks ? check : UNIQUE_CHECK_NO, false, nullptr))
            is_unique &= !checks;
        index_close(index, NoLock);
    }
    return is_unique;
}

// A speculative insertion, as ON CONFLICT makes. It may have to be taken back, so whoever meets the
// row meanwhile must not wait for our whole transaction.
//
// ON CONFLICT gives them a lock to wait on, which would cost an eighth of this function. Here they
// poll instead. The deadlock detector cannot see that, so we must not wait for them in turn: the
// indexes are locked before the row exists.
bool insert_entry(const Guard &guard, Values key, Datum value, Oid *locked_index) {
    Relation table = open_ledger(guard);
    List *indexes = lock_indexes(table, locked_index);
    std::array<Datum, MaxHeapAttributeNumber> datums;
    std::array<bool, MaxHeapAttributeNumber> nulls;
    fill_row(table, guard.shape, key, value, datums.data(), nulls.data());
    HeapTuple row = heap_form_tuple(table->rd_att, datums.data(), nulls.data());

    constexpr uint32 any_token = 1;
    HeapTupleHeaderSetSpeculativeToken(row->t_data, any_token);
    heap_insert(table, row, GetCurrentCommandId(true), HEAP_INSERT_SPECULATIVE, nullptr);
    const bool is_new = add_to_indexes(table, indexes, {datums.data(), nulls.data()}, &row->t_self,
                                       UNIQUE_CHECK_PARTIAL);
    if (is_new)
        heap_finish_speculative(table, &row->t_self);
    else
        heap_abort_speculative(table, &row->t_self);
    heap_freetuple(row);
    list_free(indexes);
    table_close(table, NoLock);
    return is_new;
}

// A ledger that is open for the length of one operation.
struct OpenLedger {
    const LedgerShape &shape;
    Relation table;
    TupleTableSlot *slot;

    explicit OpenLedger(const Guard &guard)
        : shape(guard.shape), table(open_ledger(guard)), slot(table_slot_create(table, nullptr)) {}

    void close() const {
        ExecDropSingleTupleTableSlot(slot);
        table_close(table, NoLock);
    }

    void store(TupleTableSlot *row, Values key, Datum value) const {
        ExecClearTuple(row);
        fill_row(table, shape, key, value, row->tts_values, row->tts_isnull);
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

    // REINDEX CONCURRENTLY replaces the index without a lock that we would notice. If it does so
    // while we look, we may find both invalid; it cannot do so again before our transaction ends.
    Relation open_key() const {
        for (int attempt = 0; attempt < 2; attempt++)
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
        constexpr long speculation_pause_us = 50;
        for (;;) {
            CHECK_FOR_INTERRUPTS();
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
                pg_usleep(speculation_pause_us);
            else
                XactLockTableWait(holder, table, &latest.address, XLTW_InsertIndexUnique);
        }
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
        if (needs_index_entries) {
            Oid none_locked = InvalidOid;
            slot_getallattrs(slot);
            add_to_indexes(table, lock_indexes(table, &none_locked),
                           {slot->tts_values, slot->tts_isnull}, &slot->tts_tid, UNIQUE_CHECK_NO);
        }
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
    Oid locked_index = InvalidOid;
    for (;;) {
        const std::optional<Entry> found = ledger.find(key, hint);
        const std::optional<Datum> value = change(found);
        if (!value || (found ? ledger.replace(key, *found, *value, is_published)
                             : insert_entry(guard, key, *value, &locked_index)))
            break;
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
