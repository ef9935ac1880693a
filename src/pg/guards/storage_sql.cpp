// The SQL path, which YugabyteDB takes. Each statement runs as the owner of the table that it reads
// or writes.
#include "pg/guards/query.hpp"
#include "pg/guards/storage_paths.hpp"

extern "C" {
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"
}

namespace uuidx::guards {
namespace {

// A result's row, taken apart.
struct Columns {
    std::array<Datum, INDEX_MAX_KEYS + 1> datums;
    std::array<bool, INDEX_MAX_KEYS + 1> nulls;

    Columns(HeapTuple row, TupleDesc shape) {
        heap_deform_tuple(row, shape, datums.data(), nulls.data());
    }
    Values from(int first) const { return {datums.data() + first, nulls.data() + first}; }
};

// Calls visit(columns) for each row of the query, in a memory context that is reset now and then.
template <typename Visit>
void scan_query(Oid owner_of, const char *sql, Snapshot snapshot, Visit visit) {
    const Cursor cursor = Cursor::open(owner_of, sql, snapshot);
    MemoryContext chunk =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx rows", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(chunk);
    for (QueryResult result = cursor.fetch(); result.rows; result = cursor.fetch()) {
        for (HeapTuple row : items<HeapTupleData>(result.rows))
            visit(Columns(row, result.shape));
        MemoryContextReset(chunk);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(chunk);
}

const char *sql_matches(const char *expression, Oid type, Values values, int i,
                        Parameters *parameters) {
    return values.is_null(i)
               ? psprintf("%s IS NULL", expression)
               : sql_equals(expression, type, parameters->add(type, values.datums[i]));
}

const char *sql_column(const Guard &guard, AttrNumber column) {
    return quote_identifier(get_attname(guard.ledger, column, false));
}

// The ledger's value column, and then its key.
const char *sql_columns(const Guard &guard) {
    const char *columns = sql_column(guard, guard.shape.value);
    for (const AttrNumber column : std::span(guard.shape.key).first(guard.shape.key_count))
        columns = psprintf("%s, %s", columns, sql_column(guard, column));
    return columns;
}

const char *sql_value(const Guard &guard, Datum value, Parameters *parameters) {
    return parameters->add(get_atttype(guard.ledger, guard.shape.value), value);
}

// The condition for the key's entry and, if one is given, for its having that value.
const char *sql_where(const Guard &guard, Values key, const Entry *entry, Parameters *parameters) {
    const char *where = entry ? psprintf("%s = %s", sql_column(guard, guard.shape.value),
                                         sql_value(guard, entry->value, parameters))
                              : "true";
    for (int i = 0; i < guard.shape.key_count; i++)
        where = psprintf("%s AND %s", where,
                         sql_matches(sql_column(guard, guard.shape.key[i]),
                                     get_atttype(guard.ledger, guard.shape.key[i]), key, i,
                                     parameters));
    return where;
}

std::optional<Datum> read_entry(const Guard &guard, Values key, Snapshot snapshot) {
    Parameters parameters;
    const char *sql =
        psprintf("SELECT %s FROM ONLY %s WHERE %s", sql_column(guard, guard.shape.value),
                 sql_name(guard.ledger), sql_where(guard, key, nullptr, &parameters));
    const QueryResult result = query_as_owner(guard.ledger, sql, parameters, snapshot);
    if (!result.rows)
        return std::nullopt;
    return Columns(items<HeapTupleData>(result.rows)[0], result.shape).datums[0];
}

// It is insert_entry() and replace_entry() that wait for the key's holder.
std::optional<Entry> find_entry(const Guard &guard, Values key) {
    const std::optional<Datum> value = read_entry(guard, key, nullptr);
    return value ? std::optional(Entry{*value, {}, false}) : std::nullopt;
}

bool insert_entry(const Guard &guard, Values key, Datum value, Oid *) {
    Parameters parameters;
    const char *row = sql_value(guard, value, &parameters);
    for (int i = 0; i < guard.shape.key_count; i++)
        row =
            psprintf("%s, %s", row,
                     key.is_null(i) ? "NULL"
                                    : parameters.add(get_atttype(guard.ledger, guard.shape.key[i]),
                                                     key.datums[i]));
    const char *sql = psprintf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT DO NOTHING",
                               sql_name(guard.ledger), sql_columns(guard), row);
    return query_as_owner(guard.ledger, sql, parameters).processed > 0;
}

bool replace_entry(const Guard &guard, Values key, const Entry &found, Datum value) {
    Parameters parameters;
    const char *change = psprintf("%s = %s", sql_column(guard, guard.shape.value),
                                  sql_value(guard, value, &parameters));
    const char *sql = psprintf("UPDATE ONLY %s SET %s WHERE %s", sql_name(guard.ledger), change,
                               sql_where(guard, key, &found, &parameters));
    return query_as_owner(guard.ledger, sql, parameters).processed > 0;
}

void change_entry(const Guard &guard, Values key, ItemPointerData *, EntryChange change) {
    for (;;) {
        const std::optional<Entry> found = find_entry(guard, key);
        const std::optional<Datum> value = change(found);
        if (!value || (found ? replace_entry(guard, key, *found, *value)
                             : insert_entry(guard, key, *value, nullptr)))
            return;
    }
}

bool remove_entry(const Guard &guard, Values key, const Entry &found) {
    Parameters parameters;
    const char *sql = psprintf("DELETE FROM ONLY %s WHERE %s", sql_name(guard.ledger),
                               sql_where(guard, key, &found, &parameters));
    return query_as_owner(guard.ledger, sql, parameters).processed > 0;
}

void scan_entries(const Guard &guard, Snapshot snapshot, EntryVisitor visit) {
    const char *order = "2";
    for (int i = 1; i < guard.shape.key_count; i++)
        order = psprintf("%s, %d", order, i + 2);
    const char *sql = psprintf("SELECT %s FROM ONLY %s ORDER BY %s", sql_columns(guard),
                               sql_name(guard.ledger), order);
    scan_query(guard.ledger, sql, snapshot, [&](const Columns &row) {
        visit(row.from(1), Entry{row.datums[0], {}, false});
    });
}

void load_entries(const Guard &guard, EntrySource next) {
    MemoryContext per_entry =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx entry", ALLOCSET_DEFAULT_SIZES);
    Values key;
    for (Datum value; next(&key, &value); MemoryContextReset(per_entry)) {
        MemoryContext caller = MemoryContextSwitchTo(per_entry);
        insert_entry(guard, key, value, nullptr);
        MemoryContextSwitchTo(caller);
    }
    MemoryContextDelete(per_entry);
}

// A partition may have another owner than its table, whose functions it must not be made to run.
Oid reader_of(const Selection &selection) {
    return is_plain_columns(selection) ? selection.leaf : selection.table;
}

const char *sql_select(const Selection &selection, const Values *wanted, Parameters *parameters) {
    const char *columns = nullptr, *where = "true";
    for (const Node *condition : items<Node>(selection.conditions))
        where = psprintf("%s AND %s", where, sql_expression(selection.leaf, "leaf", condition));
    for (int i = 0; const Node *expression : items<Node>(selection.expressions)) {
        const char *column = psprintf("(%s)", sql_expression(selection.leaf, "leaf", expression));
        // Planning has turned COLLATE into something that is not deparsed.
        if (const Oid collation = exprCollation(expression); OidIsValid(collation))
            column = psprintf("(%s COLLATE %s)", column, generate_collation_name(collation));
        columns = columns ? psprintf("%s, %s", columns, column) : column;
        if (wanted)
            where = psprintf("%s AND %s", where,
                             sql_matches(column, exprType(expression), *wanted, i++, parameters));
    }
    return psprintf("SELECT %s FROM ONLY %s AS leaf WHERE %s", columns, sql_name(selection.leaf),
                    where);
}

void scan_rows(const Selection &selection, Snapshot snapshot, RowVisitor visit) {
    scan_query(reader_of(selection), sql_select(selection, nullptr, nullptr), snapshot,
               [&](const Columns &row) {
                   visit({row.from(0), nullptr});
               });
}

void find_rows(const Selection &selection, Values wanted, Snapshot snapshot, RowVisitor visit) {
    Parameters parameters;
    const char *sql = sql_select(selection, &wanted, &parameters);
    const QueryResult result = query_as_owner(reader_of(selection), sql, parameters, snapshot);
    for (HeapTuple row : items<HeapTupleData>(result.rows))
        visit({Columns(row, result.shape).from(0), nullptr});
}

// Rows have no address here, so this locks all that have the values and sees that none has gone.
bool is_settled(const Selection &selection, Values wanted, ItemPointerData) {
    Parameters parameters;
    const char *sql = sql_select(selection, &wanted, &parameters);
    const uint64 found = query_as_owner(reader_of(selection), sql, parameters).processed;
    return found > 0 &&
           query_as_owner(reader_of(selection), psprintf("%s FOR SHARE", sql), parameters)
                   .processed == found;
}

bool lock_row(const Selection &selection, Values wanted, ItemPointerData) {
    Parameters parameters;
    const char *sql = psprintf("%s FOR NO KEY UPDATE", sql_select(selection, &wanted, &parameters));
    return query_as_owner(reader_of(selection), sql, parameters).processed > 0;
}

} // namespace

const LedgerPath sql_ledger{find_entry,   read_entry,   insert_entry, replace_entry,
                            change_entry, remove_entry, scan_entries, load_entries};
const RowPath sql_rows{scan_rows, find_rows, is_settled, lock_row};

} // namespace uuidx::guards
