// The one step that bypasses SQL: new claims go into a heap in bulk, as COPY would put them there.
#include "pg/compat.hpp"
#include "pg/guards/registry.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
}

namespace uuidx::guards {
namespace {

ScanKeyData scan_key(Relation index, StrategyNumber strategy, Datum id) {
    const Oid type = index->rd_opcintype[0];
    const Oid op = get_opfamily_member(index->rd_opfamily[0], type, type, int16(strategy));
    ScanKeyData key;
    ScanKeyEntryInitialize(&key, 0, 1, strategy, InvalidOid, index->rd_indcollation[0],
                           get_opcode(op), id);
    return key;
}

// Whether the index has a matching entry, live or dead.
bool has_entry(IndexScanDesc scan, ScanKey keys) {
    index_rescan(scan, keys, scan->numberOfKeys, nullptr, 0);
    return index_getnext_tid(scan, ForwardScanDirection) != nullptr;
}

// For rising ids, this one probe answers for all.
bool range_is_free(const Registry &registry, Relation index, std::span<ListCell> claims) {
    std::array keys{
        scan_key(index, BTGreaterEqualStrategyNumber, registry.id(row_in(claims.front()))),
        scan_key(index, BTLessEqualStrategyNumber, registry.id(row_in(claims.back())))};
    IndexScanDesc scan = compat::begin_index_scan(registry.relation, index, keys.size());
    const bool is_free = !has_entry(scan, keys.data());
    index_endscan(scan);
    return is_free;
}

// The claims whose ids are new. The others go to `rest`.
List *new_claims(const Registry &registry, Relation index, List *claims, List **rest) {
    const bool all_new = list_length(claims) > 1 && range_is_free(registry, index, cells(claims));
    IndexScanDesc scan = compat::begin_index_scan(registry.relation, index, 1);
    ScanKeyData key = scan_key(index, BTEqualStrategyNumber, 0);
    List *fresh = NIL;
    HeapTuple previous = nullptr;
    for (const ListCell &cell : cells(claims)) {
        HeapTuple claim = row_in(cell);
        key.sk_argument = registry.id(claim);
        if ((previous && registry.compare(previous, claim) == 0) ||
            (!all_new && has_entry(scan, &key)))
            *rest = lappend(*rest, claim);
        else
            fresh = lappend(fresh, claim);
        previous = claim;
    }
    index_endscan(scan);
    return fresh;
}

List *insert_new(const Registry &registry, Relation index, List *claims) {
    List *rest = NIL;
    std::span fresh = cells(new_claims(registry, index, claims, &rest));

    std::array<TupleTableSlot *, 128> slots{};
    while (!fresh.empty()) {
        CHECK_FOR_INTERRUPTS();
        const size_t count = std::min(fresh.size(), slots.size());
        for (size_t i = 0; i < count; i++) {
            if (!slots[i])
                slots[i] = MakeSingleTupleTableSlot(registry.shape, &TTSOpsHeapTuple);
            ExecStoreHeapTuple(row_in(fresh[i]), slots[i], false);
        }
        table_multi_insert(registry.relation, slots.data(), int(count), GetCurrentCommandId(true),
                           0, nullptr);

        for (size_t i = 0; i < count; i++) {
            Datum id = registry.id(row_in(fresh[i]));
            bool is_null = false;
            if (index_insert(index, &id, &is_null, &slots[i]->tts_tid, registry.relation,
                             UNIQUE_CHECK_PARTIAL, false, nullptr))
                continue;
            // Another writer has claimed it since the probe.
            CommandCounterIncrement();
            simple_table_tuple_delete(registry.relation, &slots[i]->tts_tid, SnapshotAny);
            rest = lappend(rest, row_in(fresh[i]));
        }
        fresh = fresh.subspan(count);
    }
    return registry.sorted(rest);
}

} // namespace

std::optional<List *> insert_directly(const Registry &registry, List *claims) {
    if (yugabyte::running() || registry.relation->rd_rel->relam != HEAP_TABLE_AM_OID)
        return std::nullopt;
    List *indexes = RelationGetIndexList(registry.relation);
    if (list_length(indexes) != 1)
        return std::nullopt;

    Relation index = index_open(linitial_oid(indexes), RowExclusiveLock);
    const Form_pg_index key = index->rd_index;
    std::optional<List *> rest;
    if (key->indisprimary && key->indimmediate && key->indnatts == 1 &&
        key->indkey.values[0] == Registry::id_column)
        rest = insert_new(registry, index, claims);
    index_close(index, NoLock);
    return rest;
}

} // namespace uuidx::guards
