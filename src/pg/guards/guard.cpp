// Reading guards from the catalogs.
#include "pg/guards/guard.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "rewrite/rewriteManip.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

bool is_ours(Oid function, const char *name) {
    return get_func_namespace(function) == get_namespace_oid("uuidx_internal", true) &&
           strcmp(get_func_name(function), name) == 0;
}

bool is_defining(int16 type) {
    return TRIGGER_FOR_ROW(type) && TRIGGER_FOR_AFTER(type) && TRIGGER_FOR_INSERT(type);
}

List *parse_subjects(const char *when) {
    auto *call = when ? static_cast<FuncExpr *>(stringToNode(when)) : nullptr;
    if (call && IsA(call, FuncExpr) && list_length(call->args) > first_subject) {
        ChangeVarNodes(reinterpret_cast<Node *>(call), PRS2_NEW_VARNO, 1, 0);
        List *subjects = list_copy_tail(call->args, first_subject);
        if (IsA(linitial(subjects), Var) && linitial_node(Var, subjects)->varattno > 0)
            return subjects;
    }
    return NIL;
}

template <typename Visit>
void scan_dependencies(Oid catalog, Oid object, Visit visit) {
    scan_catalog(DependRelationId, DependDependerIndexId,
                 {{Anum_pg_depend_classid, catalog}, {Anum_pg_depend_objid, object}},
                 [&](HeapTuple tuple, TupleDesc) {
                     const auto *depend = reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple));
                     if (depend->refclassid == RelationRelationId)
                         visit(*depend);
                 });
}

template <typename Visit>
void scan_constraints(Oid index, OidKey key, Visit visit) {
    scan_catalog(ConstraintRelationId, index, {key}, [&](HeapTuple tuple, TupleDesc) {
        visit(*reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple)));
    });
}

// Anyone can make a table that mentions ours, so a ledger that is not linked yet is believed only
// if it has the same owner.
Oid find_ledger(Oid table, const char *label) {
    Oid candidate = InvalidOid;
    for (const ListCell &cell : cells(ledgers_mentioning(table))) {
        const Oid ledger = cell.oid_value;
        if (!OidIsValid(get_relation_constraint_oid(ledger, label, true)))
            continue;
        if (is_linked(ledger, table))
            return ledger;
        if (owner_of(ledger) == owner_of(table) && (!OidIsValid(candidate) || ledger < candidate))
            candidate = ledger;
    }
    return candidate;
}

Oid find_key(Oid ledger) {
    Oid key = InvalidOid;
    scan_constraints(ConstraintRelidTypidNameIndexId, {Anum_pg_constraint_conrelid, ledger},
                     [&](const FormData_pg_constraint &constraint) {
                         if (constraint.contype == CONSTRAINT_PRIMARY ||
                             constraint.contype == CONSTRAINT_UNIQUE)
                             key = constraint.oid;
                     });
    return key;
}

// Appends the guards that were added to this very table, or just the one with that label.
List *own_guards(List *guards, Oid table, const char *only = nullptr) {
    scan_guard_triggers(table, [&](HeapTuple, FormData_pg_trigger &trigger, const char *label) {
        if (OidIsValid(trigger.tgparentid) || !is_defining(trigger.tgtype) ||
            (only && strcmp(label, only) != 0))
            return;
        auto *guard = static_cast<Guard *>(palloc0(sizeof(Guard)));
        guard->kind = kind_of(trigger.tgfoid);
        namestrcpy(&guard->name, label);
        guard->table = table;
        guard->ledger = find_ledger(table, label);
        guard->key = OidIsValid(guard->ledger) ? find_key(guard->ledger) : InvalidOid;
        guards = lappend(guards, guard);
    });
    return guards;
}

List *guards_up_from(Oid relation, const char *only) {
    List *guards = own_guards(NIL, relation, only);
    for (const ListCell &ancestor : cells(ancestors_of(relation)))
        guards = own_guards(guards, ancestor.oid_value, only);
    return guards;
}

std::optional<Guard> first_of(List *guards) {
    return guards ? std::optional(*static_cast<Guard *>(linitial(guards))) : std::nullopt;
}

} // namespace

const Kind *kind_of(Oid function) {
    for (const Kind *kind : {&global_unique, &gapless})
        if (is_ours(function, kind->function))
            return kind;
    return nullptr;
}

bool is_ledger_function(Oid function) {
    return is_ours(function, "protect_ledger");
}

bool is_linked(Oid ledger, Oid table) {
    bool linked = false;
    scan_dependencies(RelationRelationId, ledger, [&](const FormData_pg_depend &depend) {
        linked |= depend.refobjid == table && depend.deptype == DEPENDENCY_AUTO;
    });
    // A partition depends on its parent in the same way.
    return linked && !get_rel_relispartition(ledger);
}

List *ledgers_mentioning(Oid table) {
    List *ledgers = NIL;
    const auto add = [&](const FormData_pg_constraint &constraint) {
        // In a copy made with LIKE, the constraint also mentions the original ledger.
        bool is_copy = false;
        scan_dependencies(ConstraintRelationId, constraint.oid, [&](auto &depend) {
            is_copy |= depend.refobjid != table && depend.refobjid != constraint.conrelid;
        });
        if (constraint.contype == CONSTRAINT_CHECK && constraint.conrelid != table && !is_copy &&
            get_rel_relkind(constraint.conrelid) == RELKIND_RELATION)
            ledgers = list_append_unique_oid(ledgers, constraint.conrelid);
    };
    scan_catalog(
        DependRelationId, DependReferenceIndexId,
        {{Anum_pg_depend_refclassid, RelationRelationId}, {Anum_pg_depend_refobjid, table}},
        [&](HeapTuple tuple, TupleDesc) {
            const auto *depend = reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple));
            if (depend->classid == ConstraintRelationId && depend->refobjsubid == 0)
                scan_constraints(ConstraintOidIndexId, {Anum_pg_constraint_oid, depend->objid},
                                 add);
        });
    return ledgers;
}

List *parents_of(Oid relation) {
    List *parents = NIL;
    scan_catalog(InheritsRelationId, InheritsRelidSeqnoIndexId,
                 {{Anum_pg_inherits_inhrelid, relation}}, [&](HeapTuple tuple, TupleDesc) {
                     parents = lappend_oid(
                         parents, reinterpret_cast<Form_pg_inherits>(GETSTRUCT(tuple))->inhparent);
                 });
    return parents;
}

List *ancestors_of(Oid relation) {
    List *parents = parents_of(relation);
    if (!parents || get_rel_relkind(linitial_oid(parents)) != RELKIND_PARTITIONED_TABLE)
        return NIL;
    return list_concat(parents, ancestors_of(linitial_oid(parents)));
}

std::optional<Guard> find_guard(Oid relation, const char *label) {
    return first_of(guards_up_from(relation, label));
}

bool is_covered(const Guard &guard, Oid relation) {
    return relation == guard.table || list_member_oid(ancestors_of(relation), guard.table);
}

List *guards_on(Oid relation) {
    return guards_up_from(relation, nullptr);
}

List *guards_named_by(Oid relation) {
    List *guards = NIL;
    scan_constraints(ConstraintRelidTypidNameIndexId, {Anum_pg_constraint_conrelid, relation},
                     [&](const FormData_pg_constraint &constraint) {
                         if (constraint.contype != CONSTRAINT_CHECK)
                             return;
                         scan_dependencies(ConstraintRelationId, constraint.oid, [&](auto &depend) {
                             if (depend.refobjid != relation)
                                 guards = own_guards(guards, depend.refobjid,
                                                     NameStr(constraint.conname));
                         });
                     });
    return guards;
}

std::optional<Guard> guard_served_by(Oid ledger) {
    const std::optional<Guard> guard = first_of(guards_named_by(ledger));
    return guard && guard->ledger == ledger ? guard : std::nullopt;
}

std::optional<Guard> guard_on_column(const Kind &kind, Oid table, const char *column) {
    for (const ListCell &cell : cells(own_guards(NIL, table))) {
        const auto *guard = static_cast<Guard *>(cell.ptr_value);
        if (guard->kind == &kind && strcmp(column_name(*guard, table), column) == 0)
            return *guard;
    }
    return std::nullopt;
}

Guard named_guard(const Kind &kind, Oid table, const char *column) {
    const std::optional<Guard> guard = guard_on_column(kind, table, column);
    if (!guard)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("column \"%s\" of table \"%s\" has no guard for %s", column,
                       get_rel_name(table), kind.noun));
    return *guard;
}

List *subjects_of(Relation relation, const char *label) {
    if (const TriggerDesc *all = relation->trigdesc)
        for (const Trigger &trigger : std::span(all->triggers, all->numtriggers))
            if (is_defining(trigger.tgtype) && trigger.tgnargs == 1 &&
                strcmp(trigger.tgargs[0], label) == 0 && kind_of(trigger.tgfoid))
                if (List *subjects = parse_subjects(trigger.tgqual))
                    return subjects;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the insert trigger of guard \"%s\" on table \"%s\" is missing or altered",
                   label, RelationGetRelationName(relation)));
}

AttrNumber guarded_column(List *subjects) {
    return linitial_node(Var, subjects)->varattno;
}

const char *sql_subject(Relation relation, const ListCell &subject) {
    List *context =
        deparse_context_for(RelationGetRelationName(relation), RelationGetRelid(relation));
    return deparse_expression(static_cast<Node *>(subject.ptr_value), context, false, false);
}

const char *column_name(const Guard &guard, Oid relation) {
    Relation opened = relation_open(relation, AccessShareLock);
    const AttrNumber column = guarded_column(subjects_of(opened, guard.label()));
    relation_close(opened, NoLock);
    return get_attname(relation, column, false);
}

bool is_armed(Oid relation, const char *label) {
    int events = 0;
    bool enabled = true;
    scan_guard_triggers(relation, [&](HeapTuple, auto &trigger, const char *own) {
        if (strcmp(own, label) != 0)
            return;
        enabled &= trigger.tgenabled == TRIGGER_FIRES_ALWAYS ||
                   trigger.tgenabled == TRIGGER_FIRES_ON_ORIGIN;
        if (TRIGGER_FOR_AFTER(trigger.tgtype))
            events |= trigger.tgtype;
    });
    return enabled && TRIGGER_FOR_INSERT(events) && TRIGGER_FOR_UPDATE(events);
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

// For the view of guards, which must not wait for locks on users' tables.
SQL_FUNCTION(uuidx_guarded_column) {
    List *subjects = parse_subjects(text_to_cstring(PG_GETARG_TEXT_PP(0)));
    if (!subjects)
        PG_RETURN_NULL();
    PG_RETURN_INT16(guarded_column(subjects));
}

SQL_FUNCTION(uuidx_ledger_of) {
    const char *label = text_to_cstring(PG_GETARG_BYTEA_PP(1));
    const std::optional<Guard> guard = find_guard(PG_GETARG_OID(0), label);
    if (!guard || !OidIsValid(guard->ledger))
        PG_RETURN_NULL();
    PG_RETURN_OID(guard->ledger);
}
