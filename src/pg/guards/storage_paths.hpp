// What each of the two paths implements. storage.hpp says what these functions do.
#pragma once

#include "pg/guards/storage.hpp"

namespace uuidx::guards {

using EntryVisitor = Callback<void(Values key, const Entry &entry)>;
using EntryChange = Callback<std::optional<Datum>(const std::optional<Entry> &found)>;
using EntrySource = Callback<bool(Values *key, Datum *value)>;
using RowVisitor = Callback<void(const Row &)>;

struct LedgerPath {
    std::optional<Entry> (*find)(const Guard &, Values key);
    std::optional<Datum> (*read)(const Guard &, Values key, Snapshot);
    bool (*insert)(const Guard &, Values key, Datum value, Oid *locked_index);
    bool (*replace)(const Guard &, Values key, const Entry &, Datum value);
    void (*change)(const Guard &, Values key, ItemPointerData *hint, EntryChange);
    bool (*remove)(const Guard &, Values key, const Entry &);
    void (*scan)(const Guard &, Snapshot, EntryVisitor);
    void (*load)(const Guard &, EntrySource);
};

struct RowPath {
    void (*scan)(const Selection &, Snapshot, RowVisitor);
    void (*find)(const Selection &, Values wanted, Snapshot, RowVisitor);
    bool (*is_settled)(const Selection &, Values wanted, ItemPointerData address);
    bool (*lock)(const Selection &, Values wanted, ItemPointerData address);
};

extern const LedgerPath direct_ledger, sql_ledger;
extern const RowPath direct_rows, sql_rows;

// Whether evaluating the selection runs no function.
inline bool is_plain_columns(const Selection &selection) {
    return are_plain_columns(selection.expressions, selection.conditions);
}

} // namespace uuidx::guards
