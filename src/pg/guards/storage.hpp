// How guards read and write rows.
//
// On PostgreSQL they go through the table and index interfaces, as a constraint does, which needs
// no privilege and no plan. On YugabyteDB they run SQL. Callers see no difference, except where a
// comment says so.
#pragma once

#include "pg/guards/guard.hpp"

extern "C" {
#include "executor/tuptable.h"
}

namespace uuidx::guards {

// Whether this server takes the SQL path.
bool uses_sql();

// Whether the access method is B-tree, or what YugabyteDB has in its place.
bool is_btree(Oid access_method);

// A reference to a callable, such as a lambda, that outlives it.
template <typename Signature>
class Callback;

template <typename Result, typename... Arguments>
class Callback<Result(Arguments...)> {
public:
    template <typename Function>
    Callback(const Function &function)
        : function_(&function), call_([](const void *self, Arguments... arguments) -> Result {
              return (*static_cast<const Function *>(self))(arguments...);
          }) {}

    Result operator()(Arguments... arguments) const { return call_(function_, arguments...); }

private:
    const void *function_;
    Result (*call_)(const void *, Arguments...);
};

// The columns of a key or of a row.
struct Values {
    const Datum *datums;
    const bool *nulls; // may be null if none is

    bool is_null(int i) const { return nulls && nulls[i]; }
    bool has_null(int count) const {
        return nulls && std::find(nulls, nulls + count, true) != nulls + count;
    }
};

// One version of a ledger's row.
struct Entry {
    Datum value;
    ItemPointerData address; // not on the SQL path
    bool is_ours;            // whether this transaction wrote it; never on the SQL path
};

// A guard's ledger, which begin_write() or the caller has locked. Keys are in the order of its
// layout's `key`. Each write holds its key until the transaction ends. A Ledger may be kept
// until its statement ends, which makes insert() faster.
struct Ledger {
    const Guard &guard;
    mutable Oid locked_index = InvalidOid;

    // The key's latest entry, whatever the isolation level. Waits for a transaction that holds the
    // key. It may miss an entry that is being replaced: then insert() fails, and the caller loops.
    std::optional<Entry> find(Values key) const;

    // The key's value as the snapshot sees it. Never waits.
    std::optional<Datum> read(Values key, Snapshot snapshot) const;

    // These three return false if another write has come first. They wait only on the SQL path,
    // where they also overlook a write that has left the value as it was.
    bool insert(Values key, Datum value) const;
    bool replace(Values key, const Entry &found, Datum value) const;
    bool remove(Values key, const Entry &found) const;

    // Repeats find(), and insert() or replace() with the value that change() returns, until that
    // succeeds or there is no value. The hint is where a call has left it, or anything at all: if
    // it leads to the key's entry, it saves a search of the index.
    void change(Values key, ItemPointerData *hint,
                Callback<std::optional<Datum>(const std::optional<Entry> &found)> change) const;

    // Whether a publication has the ledger, so that subscribers are sent its inserted rows.
    bool is_published() const;

    // Visits all entries in the order of their keys. The visitor may write.
    void scan(Snapshot snapshot, Callback<void(Values key, const Entry &entry)> visit) const;

    // Fills a ledger that is empty and locked exclusively, until next() returns false.
    void load(Callback<bool(Values *key, Datum *value)> next) const;
};

// Whether the expressions are all columns, and there are no conditions.
bool are_plain_columns(List *expressions, List *conditions);

// A row of a user's table.
struct Row {
    Values values;        // of the selection's expressions
    TupleTableSlot *slot; // the whole row and its address; null on the SQL path
};

// Some expressions on the rows of one leaf, which the caller has locked. They are evaluated with
// the rights of the guarded table's owner, past row security. A Selection can be kept in
// Guard::cache, where it remembers its index.
struct Selection {
    Oid table; // the guarded one
    Oid leaf;
    List *expressions;
    List *conditions; // that a row must meet
    mutable Oid index;
    mutable List *index_columns; // the position of the expression in each leading column of it

    // Runs in the memory context that the selection is to live in.
    static Selection *make(Oid table, Oid leaf, List *expressions, List *conditions = NIL);
    static Selection *make(const Guard &on_leaf, List *expressions, List *conditions = NIL) {
        return make(on_leaf.table, on_leaf.relation, expressions, conditions);
    }

    // Visits all rows. What the visitor allocates is freed after each row.
    void scan(Snapshot snapshot, Callback<void(const Row &)> visit) const;

    // The same for some of the leaf's blocks. Not on the SQL path.
    void scan_blocks(BlockNumber first, BlockNumber count, Snapshot snapshot,
                     Callback<void(const Row &)> visit) const;

    // Whether a B-tree index of the leaf begins with one of the expressions. If not, each call of
    // find() reads the whole leaf.
    bool is_indexed() const;

    // Visits the rows whose expressions equal these values, by their types' default equality. NULL
    // matches NULL.
    void find(Values wanted, Snapshot snapshot, Callback<void(const Row &)> visit) const;

    // Whether a row that find() has found at this address is there to stay. If a transaction is
    // changing or deleting it, this waits for that transaction and returns false, unless that
    // transaction is waiting for ours.
    bool is_settled(Values wanted, ItemPointerData address) const;

    // Locks such a row, so that it stays and keeps these values. Returns false if it has been
    // changed or deleted.
    bool lock(Values wanted, ItemPointerData address) const;
};

// Makes a snapshot of all that has been committed, and of all that this transaction has written,
// the active one. The caller pops it.
Snapshot push_latest_snapshot();

} // namespace uuidx::guards
