#include "pg/guards/setup.hpp"

#include "pg/foreign_keys/ddl.hpp"
#include "pg/guards/barrier.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_lookup.hpp"
#include "pg/guards/ledger_table.hpp"
#include "pg/guards/links.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/preconditions.hpp"
#include "pg/guards/stamp.hpp"
#include "pg/guards/triggers.hpp"
#include "pg/guards/upgrade.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "storage/lmgr.h"
}

namespace uuidx::guards {
namespace {

// The guard as DDL has left it.
const Guard &reread(const Guard &guard) {
    const Guard *found = guard_on(guard.table, guard);
    if (!found)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("guard \"%s\" has been dropped", guard.label));
    return *found;
}

// DROP TRIGGER would refuse too, but with a hint to use CASCADE, which our functions do not have.
void refuse_if_referenced(const Guard &guard) {
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard, guard.table)))
        scan_dependents(TriggerRelationId, trigger->oid, [&](const FormData_pg_depend &depend) {
            if (depend.deptype == DEPENDENCY_NORMAL)
                ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                        errmsg("cannot drop guard \"%s\" on table \"%s\", because a foreign key "
                               "references it",
                               guard.label, get_rel_name(guard.table)),
                        errhint("Drop that first, with uuidx_drop_foreign_key."));
        });
}

} // namespace

const Guard &make_parts(const Guard &definition) {
    const bool is_old = !definition.form;
    const Guard guard = is_old ? upgraded_definition(definition) : definition;
    create_triggers(guard);
    if (!OidIsValid(guard.ledger))
        create_ledger(reread(guard));
    else if (is_old && OidIsValid(guard.shape.constraint))
        upgrade_ledger(reread(guard));
    if (guard.kind->prepare)
        guard.kind->prepare(reread(guard));

    const Guard &made = reread(guard);
    LedgerShape shape{};
    if (const char *problem = check_ledger(made, &shape))
        report_unusable_ledger(made, problem);
    link_guard(made);
    lower_barrier(made.table, made.label);
    return reread(made);
}

const Guard &add_guard(const Kind &kind, Oid table, const char *form, List *subjects, Build build) {
    refuse_citus(table);
    Guard guard{};
    guard.kind = &kind;
    guard.form = form;
    guard.table = guard.relation = table;
    guard.subjects = subjects;
    for (const Guard *other : items<Guard>(guards_on(table)))
        if (other->kind == &kind && other->table == table && other->subjects &&
            equal(linitial(other->subjects), linitial(subjects)))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                    errmsg("%s \"%s\" of table \"%s\" already has a guard for %s",
                           OidIsValid(subject_index(guard)) ? "index" : "column",
                           subject_name(guard), get_rel_name(table), kind.noun));
    guard.label = choose_label(guard);
    if (build == Build::at_once)
        return build_guard(guard);
    mark_building(make_parts(guard).ledger);
    return reread(guard);
}

const Guard &build_guard(const Guard &definition) {
    lock_for_guarding(*definition.kind, definition.table);
    refuse_citus_at_commit(definition.table, guards_on);

    const Guard &guard = make_parts(definition);
    if (guard.kind->holds_oids && OidIsValid(definition.ledger))
        truncate_ledger(guard);
    catch_up(guard, leaves_of(guard.table), Cause::guard_built);
    if (guard.kind->holds_oids)
        set_stamp(guard.ledger);
    return reread(guard);
}

void catch_up(const Guard &guard, List *leaves, Cause cause) {
    List *armed = NIL;
    for (const ListCell &leaf : cells(leaves))
        if (const Guard *on_leaf = guard_on(leaf.oid_value, guard); on_leaf && on_leaf->armed)
            armed = lappend_oid(armed, leaf.oid_value);
    if (!armed)
        return;
    if (cause == Cause::rows_arrived && guard.state == State::damaged)
        require_whole(guard);
    LockRelationOid(guard.ledger, RowExclusiveLock);
    // No writer may add rows to the leaves while the kind reads them.
    Assert(compat::holds_lock(guard.ledger, AccessExclusiveLock) ||
           std::all_of(cells(armed).begin(), cells(armed).end(), [](const ListCell &leaf) {
               return compat::holds_lock(leaf.oid_value, ShareRowExclusiveLock);
           }));
    guard.kind->catch_up(reread(guard), armed, cause);
}

void drop_guard(const Guard &guard) {
    refuse_if_referenced(guard);
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard, guard.table)))
        drop_trigger(guard.table, trigger->name);
    lower_barrier(guard.table, guard.label);
    if (guard.kind->drop)
        guard.kind->drop(guard);
    if (OidIsValid(guard.ledger))
        run_ddl(guard.ledger, psprintf("DROP TABLE %s", sql_name(guard.ledger)));
    foreign_keys::after_guard_drop(guard.table);
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

namespace {

const Guard &labelled_guard(FunctionCallInfo fcinfo) {
    const Oid table = PG_GETARG_OID(0);
    const char *label = text_to_cstring(PG_GETARG_TEXT_PP(1));
    const Guard *guard = find_guard(table, label);
    if (!guard || guard->table != table)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("table \"%s\" has no guard \"%s\"", get_rel_name(table), label));
    return *guard;
}

} // namespace

SQL_FUNCTION(uuidx_rebuild_guard) {
    lock_owned(PG_GETARG_OID(0), ShareRowExclusiveLock);
    const Guard &guard = labelled_guard(fcinfo);
    if (!guard.subjects)
        require_whole(guard);
    if (OidIsValid(guard.ledger) && !is_protected(guard.ledger))
        protect_ledger(guard.ledger, guard.label);
    build_guard(guard);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_drop_guard) {
    lock_owned(PG_GETARG_OID(0), AccessExclusiveLock);
    drop_guard(labelled_guard(fcinfo));
    PG_RETURN_VOID();
}
