// Choosing between the two paths, and what they have in common.
#include "pg/guards/storage_paths.hpp"

#include "pg/owner.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_publication.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

#ifdef UUIDX_YUGABYTE
const LedgerPath &ledger_path() {
    return sql_ledger;
}
const RowPath &row_path() {
    return sql_rows;
}
#else
const LedgerPath &ledger_path() {
    return uses_sql() ? sql_ledger : direct_ledger;
}
const RowPath &row_path() {
    return uses_sql() ? sql_rows : direct_rows;
}
#endif

const Node *without_relabelling(const void *expression) {
    const auto *node = static_cast<const Node *>(expression);
    return IsA(node, RelabelType)
               ? without_relabelling(reinterpret_cast<const RelabelType *>(node)->arg)
               : node;
}

bool is_deterministic(Oid collation) {
    return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

// Whether that column of the index compares as the expression's type and collation do.
bool compares_alike(Relation index, int column, const Node *expression) {
    const Oid type = index->rd_opcintype[column], collation = index->rd_indcollation[column];
    return get_opfamily_member(index->rd_opfamily[column], type, type, BTEqualStrategyNumber) ==
               lookup_type_cache(exprType(expression), TYPECACHE_EQ_OPR)->eq_opr &&
           (collation == exprCollation(expression) ||
            (is_deterministic(collation) && is_deterministic(exprCollation(expression))));
}

// The planner's rules for using an index.
bool is_usable(Relation index, List *conditions) {
    return index->rd_index->indisvalid && is_btree(index->rd_rel->relam) &&
           (!index->rd_index->indcheckxmin ||
            TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
                                  TransactionXmin)) &&
           predicate_implied_by(RelationGetIndexPredicate(index), conditions, false);
}

// For each leading column of the index that is one of the selection's expressions, the position of
// that expression.
List *match_index(const Selection &selection, Relation index) {
    const std::span wanted = items<Node>(selection.expressions);
    Node *const *next_expression = items<Node>(RelationGetIndexExpressions(index)).data();
    List *positions = NIL;
    for (int i = 0; i < index->rd_index->indnkeyatts; i++) {
        const AttrNumber column = index->rd_index->indkey.values[i];
        const Node *indexed = column ? nullptr : without_relabelling(*next_expression++);
        const auto found = std::find_if(wanted.begin(), wanted.end(), [&](const Node *expression) {
            const Node *bare = without_relabelling(expression);
            return (indexed ? equal(bare, indexed)
                            : IsA(bare, Var) &&
                                  reinterpret_cast<const Var *>(bare)->varattno == column) &&
                   compares_alike(index, i, expression);
        });
        if (found == wanted.end())
            break;
        positions = lappend_int(positions, int(found - wanted.begin()));
    }
    return positions;
}

bool choose_index(const Selection &selection) {
    Relation leaf = table_open(selection.leaf, NoLock);
    List *best = NIL;
    for (const ListCell &cell : cells(RelationGetIndexList(leaf))) {
        Relation index = index_open(cell.oid_value, AccessShareLock);
        List *columns =
            is_usable(index, selection.conditions) ? match_index(selection, index) : NIL;
        index_close(index, AccessShareLock);
        if (list_length(columns) > list_length(best)) {
            best = columns;
            selection.index = cell.oid_value;
        }
    }
    table_close(leaf, NoLock);
    MemoryContext caller =
        MemoryContextSwitchTo(GetMemoryChunkContext(const_cast<Selection *>(&selection)));
    selection.index_columns = list_copy(best);
    MemoryContextSwitchTo(caller);
    return best != NIL;
}

} // namespace

bool uses_sql() {
    return yugabyte::running();
}

bool is_btree(Oid access_method) {
    return access_method == BTREE_AM_OID ||
           (uses_sql() && access_method == get_am_oid("lsm", true));
}

Snapshot push_latest_snapshot() {
    CommandCounterIncrement();
    PushActiveSnapshot(GetLatestSnapshot());
    return GetActiveSnapshot();
}

std::optional<Entry> Ledger::find(Values key) const {
    return ledger_path().find(guard, key);
}

std::optional<Datum> Ledger::read(Values key, Snapshot snapshot) const {
    return ledger_path().read(guard, key, snapshot);
}

bool Ledger::insert(Values key, Datum value) const {
    return ledger_path().insert(guard, key, value, &locked_index);
}

bool Ledger::replace(Values key, const Entry &found, Datum value) const {
    return ledger_path().replace(guard, key, found, value);
}

void Ledger::change(Values key, ItemPointerData *hint, EntryChange change) const {
    ledger_path().change(guard, key, hint, change);
}

bool Ledger::remove(Values key, const Entry &found) const {
    return ledger_path().remove(guard, key, found);
}

bool Ledger::is_published() const {
    if (!XLogLogicalInfoActive())
        return false;
    Relation table = table_open(guard.ledger, NoLock);
    PublicationDesc publication;
    RelationBuildPublicationDesc(table, &publication);
    table_close(table, NoLock);
    return publication.pubactions.pubinsert || publication.pubactions.pubupdate;
}

void Ledger::scan(Snapshot snapshot, EntryVisitor visit) const {
    ledger_path().scan(guard, snapshot, visit);
}

void Ledger::load(EntrySource next) const {
    ledger_path().load(guard, next);
}

bool are_plain_columns(List *expressions, List *conditions) {
    return !conditions &&
           !first_item<Node>(expressions, [](const Node &node) { return !IsA(&node, Var); });
}

// Planning folds constants, and so may call the owner's functions.
Selection *Selection::make(Oid table, Oid leaf, List *expressions, List *conditions) {
    Assert(list_length(expressions) <= INDEX_MAX_KEYS + 1);
    Selection selection{table, leaf, expressions, conditions, InvalidOid, NIL};
    if (is_plain_columns(selection))
        return allocate(selection);
    return as_owner(table, [&] {
        selection.expressions =
            reinterpret_cast<List *>(expression_planner(reinterpret_cast<Expr *>(expressions)));
        if (conditions)
            selection.conditions = make_ands_implicit(
                canonicalize_qual(expression_planner(make_ands_explicit(conditions)), false));
        return allocate(selection);
    });
}

void Selection::scan(Snapshot snapshot, RowVisitor visit) const {
    row_path().scan(*this, snapshot, visit);
}

bool Selection::is_indexed() const {
    // Reading an index's expressions folds their constants.
    return index_columns || as_owner(leaf, [&] { return choose_index(*this); });
}

void Selection::find(Values wanted, Snapshot snapshot, RowVisitor visit) const {
    row_path().find(*this, wanted, snapshot, visit);
}

bool Selection::is_settled(Values wanted, ItemPointerData address) const {
    return row_path().is_settled(*this, wanted, address);
}

bool Selection::lock(Values wanted, ItemPointerData address) const {
    return row_path().lock(*this, wanted, address);
}

} // namespace uuidx::guards
