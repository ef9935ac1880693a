// The one step that bypasses SQL: new claims go into a heap in bulk, as COPY would put them there.
#include "pg/compat_guards.hpp"
#include "pg/guards/registry.hpp"
#include "pg/yugabyte.hpp"

extern "C" {
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
}

namespace uuidx::guards {
namespace {

// The claims whose ids have no index entry, live or dead; the others go to `rest`. For rising ids
// one probe answers for all.
List *without_entries(const Registry &registry, Relation index, List *claims, List **rest) {
    std::array<ScanKeyData, 2> range;
    const Oid type = index->rd_opcintype[0];
    for (const auto &[key, strategy] : {std::pair(&range[0], BTGreaterEqualStrategyNumber),
                                        std::pair(&range[1], BTLessEqualStrategyNumber)}) {
        const Oid op = get_opfamily_member(index->rd_opfamily[0], type, type, int16(strategy));
        ScanKeyEntryInitialize(key, 0, 1, strategy, InvalidOid, index->rd_indcollation[0],
                               get_opcode(op), 0);
    }
    IndexScanDesc scan = compat::begin_index_scan(registry.relation, index, range.size());
    const auto has_entry = [&](const ListCell &low, const ListCell &high) {
        range[0].sk_argument = registry.id(row_in(low));
        range[1].sk_argument = registry.id(row_in(high));
        index_rescan(scan, range.data(), range.size(), nullptr, 0);
        return index_getnext_tid(scan, ForwardScanDirection) != nullptr;
    };

    const bool all_new = !has_entry(cells(claims).front(), cells(claims).back());
    List *fresh = NIL;
    HeapTuple previous = nullptr;
    for (const ListCell &cell : cells(claims)) {
        const bool repeats = previous && registry.compare(previous, row_in(cell)) == 0;
        List **list = repeats || (!all_new && has_entry(cell, cell)) ? rest : &fresh;
        previous = row_in(cell);
        *list = lappend(*list, previous);
    }
    index_endscan(scan);
    return fresh;
}

} // namespace

bool can_insert_directly(const Registry &registry) {
    Relation heap = registry.relation;
    if (yugabyte::running() || heap->rd_rel->relam != HEAP_TABLE_AM_OID ||
        list_length(RelationGetIndexList(heap)) != 1)
        return false;
    Relation index = index_open(linitial_oid(RelationGetIndexList(heap)), RowExclusiveLock);
    const Form_pg_index key = index->rd_index;
    const bool as_made = key->indisprimary && key->indimmediate && key->indnatts == 1 &&
                         key->indkey.values[0] == Registry::id_column;
    index_close(index, NoLock);
    return as_made;
}

List *insert_directly(const Registry &registry, List *claims) {
    Relation heap = registry.relation;
    Relation index = index_open(linitial_oid(RelationGetIndexList(heap)), RowExclusiveLock);
    List *rest = NIL;
    std::span fresh = cells(without_entries(registry, index, claims, &rest));

    std::array<TupleTableSlot *, 256> slots{};
    while (!fresh.empty()) {
        CHECK_FOR_INTERRUPTS();
        const size_t count = std::min(fresh.size(), slots.size());
        for (size_t i = 0; i < count; i++) {
            if (!slots[i])
                slots[i] = MakeSingleTupleTableSlot(registry.shape, &TTSOpsHeapTuple);
            ExecStoreHeapTuple(row_in(fresh[i]), slots[i], false);
        }
        table_multi_insert(heap, slots.data(), int(count), GetCurrentCommandId(true), 0, nullptr);

        for (size_t i = 0; i < count; i++) {
            Datum id = registry.id(row_in(fresh[i]));
            bool is_null = false;
            if (index_insert(index, &id, &is_null, &slots[i]->tts_tid, heap, UNIQUE_CHECK_PARTIAL,
                             false, nullptr))
                continue;
            // Another writer has claimed it since the probe.
            CommandCounterIncrement();
            simple_table_tuple_delete(heap, &slots[i]->tts_tid, SnapshotAny);
            rest = lappend(rest, row_in(fresh[i]));
        }
        fresh = fresh.subspan(count);
    }
    index_close(index, NoLock);
    return registry.sorted(rest);
}

} // namespace uuidx::guards
