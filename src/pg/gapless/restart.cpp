#include "pg/gapless/restart.hpp"

#include "pg/gapless/counts.hpp"
#include "pg/guards/ledger_table.hpp"
#include "pg/guards/links.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/setup.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/dependency.h"
#include "commands/defrem.h"
}

namespace uuidx::gapless {
namespace {

constexpr const char *name_suffix = "restart";

Oid find_restart_sequence(const Guard &guard) {
    // The name may end in a number, if it was taken.
    const char *stem = makeObjectName(guard.label, nullptr, name_suffix);
    for (const ListCell &sequence : cells(getOwnedSequences(guard.table)))
        if (std::string_view(get_rel_name(sequence.oid_value)).starts_with(stem))
            return sequence.oid_value;
    return InvalidOid;
}

// Whether the running TRUNCATE has given the sequence a new storage file. An earlier command of the
// transaction may have done so too: another TRUNCATE, or ALTER TABLE ... SET UNLOGGED.
bool is_restarted(Oid sequence) {
    Relation relation = relation_open(sequence, AccessShareLock);
#if PG_VERSION_NUM >= 160000
    const SubTransactionId replaced_in = relation->rd_firstRelfilelocatorSubid;
#else
    const SubTransactionId replaced_in = relation->rd_firstRelfilenodeSubid;
#endif
    relation_close(relation, NoLock);
    if (replaced_in == InvalidSubTransactionId)
        return false;

    bool by_this_command = false;
    scan_catalog(RelationRelationId, ClassOidIndexId, {{Anum_pg_class_oid, sequence}},
                 [&](HeapTuple tuple, TupleDesc) {
                     by_this_command =
                         TransactionIdIsCurrentTransactionId(
                             HeapTupleHeaderGetXmin(tuple->t_data)) &&
                         HeapTupleHeaderGetCmin(tuple->t_data) >= GetActiveSnapshot()->curcid;
                 });
    return by_this_command;
}

bool has_stored_counts(const Guard &guard) {
    bool found = false;
    guards::Ledger{guard}.scan(guards::push_latest_snapshot(),
                               [&](guards::Values, const guards::Entry &) { found = true; });
    PopActiveSnapshot();
    return found;
}

void create_restart_sequence(const Guard &guard) {
    const Oid schema = get_rel_namespace(guard.table);
    const char *name = quote_qualified_identifier(
        get_namespace_name(schema),
        ChooseRelationName(guard.label, nullptr, name_suffix, schema, false));
    const char *owner = quote_identifier(GetUserNameFromId(owner_of(guard.table), false));
    for (const char *sql : {
             psprintf("CREATE SEQUENCE %s", name),
             psprintf("COMMENT ON SEQUENCE %s IS "
                      "'kept by uuidx, to tell when TRUNCATE restarts gapless numbers'",
                      name),
             psprintf("ALTER SEQUENCE %s OWNER TO %s", name, owner),
             psprintf("ALTER SEQUENCE %s OWNED BY %s.%s", name, sql_name(guard.table),
                      quote_identifier(guards::subject_name(guard))),
         })
        guards::run_ddl(guard.table, sql);
}

} // namespace

void prepare_restart_sequence(const Guard &guard) {
    if (!OidIsValid(find_restart_sequence(guard)))
        create_restart_sequence(guard);
    // Schema tools drop the sequences that they do not know.
    guards::ensure_dependency({TriggerRelationId, guard.definition, 0},
                              {RelationRelationId, find_restart_sequence(guard), 0},
                              DEPENDENCY_NORMAL);
}

void drop_restart_sequence(const Guard &guard) {
    if (const Oid sequence = find_restart_sequence(guard); OidIsValid(sequence))
        guards::run_ddl(guard.table, psprintf("DROP SEQUENCE %s", sql_name(sequence)));
}

void restart_series_if_asked(const Guard &guard) {
    const Oid sequence = find_restart_sequence(guard);
    if (!OidIsValid(sequence) || !is_restarted(sequence))
        return;
    Counts::of(guard).forget();
    // A subscriber gets a TRUNCATE of the counter table, but would not get deletions from it. If
    // the running TRUNCATE names that table too, it is empty, and cannot be truncated from here.
    if (has_stored_counts(guard))
        guards::truncate_ledger(guard);
    // A user's trigger may have inserted rows already.
    guards::catch_up(guard, guards::leaves_of(guard.table), guards::Cause::guard_built);
}

} // namespace uuidx::gapless
