// Claiming ids, and deciding what is a duplicate.
#include "pg/guards/registry.hpp"

#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
}

namespace uuidx::guards {
namespace {

using Existing = Registry::Existing;

constexpr int duplicates_shown = 5;

// Of each run of one id in the sorted list, the first claim or else the others.
List *of_each_id(const Registry &registry, List *claims, bool first) {
    List *chosen = NIL;
    HeapTuple previous = nullptr;
    for (const ListCell &cell : cells(claims)) {
        if ((!previous || registry.compare(previous, row_in(cell)) != 0) == first)
            chosen = lappend(chosen, row_in(cell));
        previous = row_in(cell);
    }
    return chosen;
}

List *distinct(const Registry &registry, List *claims) {
    return of_each_id(registry, claims, true);
}

List *repeats(const Registry &registry, List *claims) {
    return of_each_id(registry, claims, false);
}

List *not_described_by(const Registry &registry, List *claims, List *rows) {
    List *chosen = NIL;
    for (const ListCell &cell : cells(rows)) {
        HeapTuple claim = registry.match(claims, row_in(cell));
        if (!claim || !registry.same(claim, row_in(cell)))
            chosen = lappend(chosen, row_in(cell));
    }
    return chosen;
}

// Core's rule for the key in a unique violation, for both the table and the partition written to.
bool may_see_ids(const Guard &guard, Oid partition, const char *column) {
    bool may_select = false;
    for (const Oid table : {guard.table, partition}) {
        if (check_enable_rls(table, InvalidOid, true) == RLS_ENABLED)
            return false;
        may_select |= pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
                      pg_attribute_aclcheck(table, get_attnum(table, column), GetUserId(),
                                            ACL_SELECT) == ACLCHECK_OK;
    }
    return may_select;
}

[[noreturn]] void report(const Registry &registry, List *duplicates, List *notes,
                         Claimant claimant) {
    const Guard &guard = registry.guard;
    const bool by_writer = claimant == Claimant::writer;
    HeapTuple duplicate = row_in(cells(duplicates)[0]);
    HeapTuple note = registry.match(notes, duplicate);
    const Oid partition = registry.partition(note ? note : duplicate);
    const char *table = get_rel_name(guard.table);
    const char *column = column_name(guard, partition);

    const char *keys = nullptr;
    for (const ListCell &cell : cells(may_see_ids(guard, partition, column) ? duplicates : NIL))
        keys = psprintf("%s%sKey (%s)=(%s) %s.", keys ? keys : "", keys ? "\n" : "",
                        quote_identifier(column),
                        SPI_getvalue(row_in(cell), registry.shape, Registry::id_column),
                        by_writer ? "already exists" : "is duplicated");

    ereport(
        ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
        by_writer ? errmsg("duplicate key value violates global uniqueness of column \"%s\" of "
                           "table \"%s\"",
                           column, table)
                  : errmsg("column \"%s\" of table \"%s\" is not globally unique", column, table),
        keys ? errdetail_internal("%s", keys) : 0,
        err_generic_string(PG_DIAG_SCHEMA_NAME, get_namespace_name(get_rel_namespace(guard.table))),
        err_generic_string(PG_DIAG_TABLE_NAME, table),
        err_generic_string(PG_DIAG_COLUMN_NAME, column),
        err_generic_string(PG_DIAG_CONSTRAINT_NAME, guard.label()));
}

// Whether the row is there to stay. If someone is changing or deleting it, this waits for them and
// says no. Like a unique index it takes no lock, and does not mind those who only hold one.
bool is_settled(Oid partition, ItemPointer address) {
    Relation table = table_open(partition, NoLock);
    TupleTableSlot *slot = table_slot_create(table, nullptr);
    SnapshotData dirty{};
    InitDirtySnapshot(dirty);
    const bool exists = table_tuple_fetch_row_version(table, address, &dirty, slot);
    ExecDropSingleTupleTableSlot(slot);
    if (exists && TransactionIdIsValid(dirty.xmax))
        XactLockTableWait(dirty.xmax, table, address, XLTW_InsertIndexUnique);
    table_close(table, NoLock);
    return exists && !TransactionIdIsValid(dirty.xmax);
}

// Whether these rows, which seemed to have one id, really are there at the same time.
bool coexist(const Registry &registry, List *rivals) {
    if (yugabyte::running())
        return list_length(registry.find_rows(rivals, "FOR SHARE")) > 1;

    TupleDesc one_tid = CreateTemplateTupleDesc(1);
    TupleDescInitEntry(one_tid, 1, "ctid", TIDOID, -1, 0);
    List *partitions = NIL;
    for (const ListCell &rival : cells(rivals))
        partitions = list_append_unique_oid(partitions, registry.partition(row_in(rival)));

    // All are found before any is checked, or a row that moves meanwhile might count twice.
    List *addresses = NIL;
    for (const ListCell &partition : cells(partitions))
        addresses =
            lappend(addresses, registry.find_addresses(partition.oid_value, rivals, one_tid));
    int settled = 0;
    for (int i = 0; i < list_length(partitions); i++)
        for (const ListCell &row : cells(static_cast<List *>(list_nth(addresses, i)))) {
            bool is_null;
            const Datum address = heap_getattr(row_in(row), 1, one_tid, &is_null);
            if (!is_settled(list_nth_oid(partitions, i),
                            reinterpret_cast<ItemPointer>(DatumGetPointer(address))))
                return false;
            settled++;
        }
    return settled > 1;
}

// Finds the rows that have the noted ids, and returns those whose claims do not describe them.
// Raises an error if two have the same id.
List *misclaimed_rows(const Registry &registry, List *notes, Claimant claimant) {
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        List *claims = registry.read(notes);
        List *rows = registry.find_rows(list_concat_copy(claims, notes));
        List *suspects = repeats(registry, rows);
        if (!suspects)
            return not_described_by(registry, claims, rows);

        List *duplicates = NIL;
        const int wanted = claimant == Claimant::writer ? 1 : duplicates_shown;
        for (const ListCell &suspect : cells(list_truncate(distinct(registry, suspects), wanted))) {
            List *rivals = NIL;
            for (const ListCell &row : cells(rows))
                if (registry.compare(row_in(row), row_in(suspect)) == 0)
                    rivals = lappend(rivals, row_in(row));
            if (!coexist(registry, rivals))
                break;
            duplicates = lappend(duplicates, row_in(suspect));
        }
        if (duplicates)
            report(registry, duplicates, notes, claimant);
    }
}

// For ids that may have a claim already.
uint64 settle(const Registry &registry, List *notes, Claimant claimant) {
    // The first look holds no claim. Whoever we wait for may well want it next, as in DELETE and
    // INSERT again, and a unique index would not deadlock there.
    List *misclaimed = misclaimed_rows(registry, notes, claimant);

    // A writer's rows are hidden from others, who must wait for its claim even if that is right.
    if (claimant == Claimant::checker)
        notes = misclaimed;
    if (!notes)
        return 0;
    // YugabyteDB may keep to an older snapshot, and then only a write conflicts with a rival's.
    const Existing take = yugabyte::running() ? Existing::overwrite : Existing::lock;
    const uint64 made = registry.write(distinct(registry, notes), take);
    misclaimed = misclaimed_rows(registry, notes, claimant);
    return made + (misclaimed ? registry.write(misclaimed, Existing::overwrite) : 0);
}

} // namespace

uint64 claim(const Registry &registry, List *notes, Claimant claimant) {
    registry.sorted(notes);
    const uint64 count = list_length(notes);
    List *rest;
    uint64 made;
    if (const std::optional<List *> left = insert_directly(registry, notes)) {
        rest = *left;
        made = count - list_length(rest);
    } else {
        made = registry.write(notes, Existing::skip);
        rest = made == count ? NIL : notes;
    }
    return made + (rest ? settle(registry, rest, claimant) : 0);
}

Tally claim_partition(const Guard &guard, Oid partition) {
    const Registry registry = Registry::open(guard);
    const auto scan = [&](Registry::Condition condition, auto visit) {
        for_each_chunk(
            partition, registry.shape, [&] { return registry.sql_rows(partition, condition); },
            visit);
    };
    // Rows that are alike in one partition would share a claim that describes them both.
    scan(Registry::Condition::repeated,
         [&](List *rows) { misclaimed_rows(registry, registry.sorted(rows), Claimant::checker); });

    Tally tally{};
    scan(Registry::Condition::all, [&](List *rows) {
        tally.rows += list_length(rows);
        if (List *notes = not_described_by(registry, registry.read(rows), rows))
            tally.claimed += claim(registry, notes, Claimant::checker);
    });
    registry.close();
    return tally;
}

} // namespace uuidx::guards
