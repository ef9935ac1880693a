#include "pg/foreign_keys/parts.hpp"

#include "pg/global_unique/key.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/links.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "access/xact.h"
}

namespace uuidx::foreign_keys {
namespace {

constexpr int16 after_row = TRIGGER_TYPE_ROW | TRIGGER_TYPE_AFTER;

struct Part {
    const char *function;
    int16 type;
    const char *event; // the type as SQL
    const char *name;  // of a statement trigger; for a row trigger, only the end of its name
};

constexpr Part child_update{child_function, after_row | TRIGGER_TYPE_UPDATE, "AFTER UPDATE",
                            "fkey_update"};
constexpr Part parent_update{parent_function, after_row | TRIGGER_TYPE_UPDATE, "AFTER UPDATE",
                             "referenced_update"};
constexpr Part parent_delete{parent_function, after_row | TRIGGER_TYPE_DELETE, "AFTER DELETE",
                             "referenced_delete"};

// Partitions do not inherit statement triggers, so each leaf of the parent has its own.
constexpr std::array leaf_parts{
    Part{parent_function, TRIGGER_TYPE_BEFORE | TRIGGER_TYPE_TRUNCATE, "BEFORE TRUNCATE",
         "uuidx_referenced_before_truncate"},
    Part{parent_function, TRIGGER_TYPE_AFTER | TRIGGER_TYPE_TRUNCATE, "AFTER TRUNCATE",
         "uuidx_referenced_after_truncate"},
};

// A part in its place. Only an update trigger has a column, which its WHEN clause watches.
struct Placed {
    const Part &part;
    Oid relation;
    AttrNumber column = InvalidAttrNumber;
};

std::array<Placed, 3> table_parts(const Column &child, const Column &parent) {
    return {{{child_update, child.table, child.number},
             {parent_update, parent.table, parent.number},
             {parent_delete, parent.table}}};
}

template <typename Visit>
void for_each_leaf_part(List *members, Visit visit) {
    for (const ListCell &member : cells(members))
        if (get_rel_relkind(member.oid_value) == RELKIND_RELATION)
            for (const Part &part : leaf_parts)
                visit(Placed{part, member.oid_value});
}

// The column whose changes an update trigger's WHEN clause lets through, if the clause is ours.
AttrNumber watched_column(const TriggerRow &trigger) {
    const auto *call = reinterpret_cast<FuncExpr *>(
        TRIGGER_FOR_UPDATE(trigger.type) ? guards::when_clause(trigger.oid) : nullptr);
    if (!call || !IsA(call, FuncExpr) || !guards::is_internal_function(call->funcid, "differs") ||
        !IsA(linitial(call->args), Var))
        return InvalidAttrNumber;
    return linitial_node(Var, call->args)->varattno;
}

bool is_part(const TriggerRow &trigger, const Part &part) {
    return trigger.type == part.type && !OidIsValid(trigger.parent) &&
           trigger.has_when == bool(TRIGGER_FOR_UPDATE(part.type)) &&
           (trigger.label || &part != &parent_update) &&
           guards::is_internal_function(trigger.function, part.function);
}

const TriggerRow *find_trigger(const Placed &placed) {
    return first_item<TriggerRow>(
        guards::triggers_on(placed.relation), [&](const TriggerRow &trigger) {
            return is_part(trigger, placed.part) && watched_column(trigger) == placed.column;
        });
}

Oid trigger_oid(const Placed &placed) {
    const TriggerRow *trigger = find_trigger(placed);
    return trigger ? trigger->oid : InvalidOid;
}

const TriggerRow *find_tagged(Oid parent, const char *tag) {
    return first_item<TriggerRow>(guards::triggers_on(parent), [&](const TriggerRow &trigger) {
        return is_part(trigger, parent_update) && strcmp(trigger.label, tag) == 0;
    });
}

// A tag is the column's name, unless a column that had that name earlier still has it as its tag.
const char *choose_tag(Oid parent, const char *column) {
    return find_tagged(parent, column) ? choose_tag(parent, psprintf("%s+", column)) : column;
}

void create_if_missing(const Placed &placed) {
    if (OidIsValid(trigger_oid(placed)))
        return;
    const auto &[part, relation, column] = placed;
    const char *column_name = column ? get_attname(relation, column, false) : nullptr;
    const char *when = "";
    if (column_name)
        when = psprintf("WHEN (uuidx_internal.differs(old.%1$s, new.%1$s))",
                        quote_identifier(column_name));
    const char *tag = column_name && &part == &parent_update
                          ? quote_literal_cstr(choose_tag(relation, column_name))
                          : "";
    // CREATE OR REPLACE can't replace a constraint trigger, but only a row trigger can be one.
    const bool for_rows = TRIGGER_FOR_ROW(part.type);
    const char *name = for_rows ? ChooseConstraintName(get_rel_name(relation), column_name,
                                                       part.name, get_rel_namespace(relation), NIL)
                                : part.name;
    guards::run_ddl(relation, psprintf("CREATE %s TRIGGER %s %s ON %s FOR EACH %s %s "
                                       "EXECUTE FUNCTION uuidx_internal.%s(%s)",
                                       for_rows ? "CONSTRAINT" : "", quote_identifier(name),
                                       part.event, sql_name(relation),
                                       for_rows ? "ROW" : "STATEMENT", when, part.function, tag));
}

// Whether any key has a use for this part.
bool is_needed(const TriggerRow &trigger) {
    const bool on_child = guards::is_internal_function(trigger.function, child_function);
    const AttrNumber column = watched_column(trigger);
    for (const Use *use : items<Use>((on_child ? keys_from : keys_to)(trigger.relation)))
        if (!TRIGGER_FOR_ROW(trigger.type) ||
            ((on_child ? use->key->child : use->key->parent).table == trigger.relation &&
             (!column || column == use->column)))
            return true;
    return false;
}

// `trigger` is invalid for a part that is missing.
void link_to(const ForeignKey &key, Oid trigger) {
    if (OidIsValid(trigger))
        guards::record_dependency({TriggerRelationId, key.definition, 0},
                                  {TriggerRelationId, trigger, 0}, DEPENDENCY_NORMAL);
}

} // namespace

const guards::Guard *guard_of(const ForeignKey &key) {
    return guards::unique_guard_on(key.parent.table, key.parent.number);
}

const char *tag_of(const Column &parent) {
    return find_trigger({parent_update, parent.table, parent.number})->label;
}

AttrNumber tagged_column(Oid parent, const char *tag) {
    const TriggerRow *trigger = find_tagged(parent, tag);
    return std::max<AttrNumber>(trigger ? watched_column(*trigger) : get_attnum(parent, tag), 0);
}

bool has_all_parts(const ForeignKey &key) {
    bool has_all = key.parent.number != InvalidAttrNumber;
    const auto look_for = [&](const Placed &part) {
        has_all = has_all && OidIsValid(trigger_oid(part));
    };
    for (const Placed &part : table_parts(key.child, key.parent))
        look_for(part);
    for_each_leaf_part(has_all ? members_of(key.parent.table, NoLock) : NIL, look_for);
    return has_all;
}

bool is_key_trigger(const TriggerRow &trigger) {
    return guards::is_internal_function(trigger.function, child_function) ||
           guards::is_internal_function(trigger.function, parent_function);
}

List *disabled_triggers(const ForeignKey &key) {
    List *listed = NIL;
    List *disabled = NIL;
    const auto collect = [&](Oid table, const char *function) {
        for (const ListCell &member : cells(members_of(table, NoLock)))
            for (TriggerRow *trigger : items<TriggerRow>(guards::triggers_on(member.oid_value)))
                if (!trigger->fires() &&
                    guards::is_internal_function(trigger->function, function)) {
                    if (!list_member_oid(disabled, trigger->parent))
                        listed = lappend(listed, trigger);
                    disabled = lappend_oid(disabled, trigger->oid);
                }
    };
    collect(key.child.table, child_function);
    collect(key.parent.table, parent_function);
    return listed;
}

void add_table_parts(const Column &child, const Column &parent) {
    for (const Placed &part : table_parts(child, parent))
        create_if_missing(part);
}

void add_leaf_parts(List *members) {
    for_each_leaf_part(members, create_if_missing);
}

void drop_unused_parts(List *members) {
    // All are found first, as each DROP TRIGGER empties the cache of keys.
    List *unused = NIL;
    for (const ListCell &member : cells(members))
        for (TriggerRow *trigger : items<TriggerRow>(guards::triggers_on(member.oid_value)))
            if (is_key_trigger(*trigger) && !OidIsValid(trigger->parent) &&
                !is_definition(*trigger) && !is_needed(*trigger))
                unused = lappend(unused, trigger);
    for (const TriggerRow *trigger : items<TriggerRow>(unused))
        guards::drop_trigger(trigger->relation, trigger->name);
}

bool is_linked(const ForeignKey &key) {
    bool linked = false;
    scan_dependencies(TriggerRelationId, key.definition, [&](const FormData_pg_depend &dependency) {
        linked |= dependency.refclassid == TriggerRelationId;
    });
    return linked;
}

void link(const ForeignKey &key) {
    Assert(is_whole(key) && !is_linked(key));
    for (const TriggerRow *trigger :
         items<TriggerRow>(guards::triggers_of(*guard_of(key), key.parent.table)))
        link_to(key, trigger->oid);
    for (const Placed &part : table_parts(key.child, key.parent))
        link_to(key, trigger_oid(part));

    // The child's two triggers go with its column, as a constraint does, with no need for CASCADE.
    const ObjectAddress column{RelationRelationId, key.child.table, key.child.number};
    for (const Oid trigger :
         {key.definition, trigger_oid({child_update, key.child.table, key.child.number})})
        guards::record_dependency({TriggerRelationId, trigger, 0}, column, DEPENDENCY_AUTO);
    link_leaves(key, members_of(key.parent.table, NoLock));
}

List *linked_leaves(const ForeignKey &key) {
    List *leaves = NIL;
    scan_dependencies(TriggerRelationId, key.definition, [&](const FormData_pg_depend &dependency) {
        if (dependency.refclassid == TriggerRelationId)
            for (const TriggerRow *trigger :
                 items<TriggerRow>(guards::trigger_versions(dependency.refobjid)))
                if (is_part(*trigger, leaf_parts[0]))
                    leaves = lappend_oid(leaves, trigger->relation);
    });
    return leaves;
}

void link_leaves(const ForeignKey &key, List *members) {
    for_each_leaf_part(members, [&](const Placed &part) { link_to(key, trigger_oid(part)); });
    CommandCounterIncrement();
}

void unlink_leaves(const ForeignKey &key, List *members) {
    for_each_leaf_part(members, [&](const Placed &part) {
        guards::delete_dependency({TriggerRelationId, key.definition, 0},
                                  {TriggerRelationId, trigger_oid(part), 0}, DEPENDENCY_NORMAL);
    });
    CommandCounterIncrement();
}

} // namespace uuidx::foreign_keys
