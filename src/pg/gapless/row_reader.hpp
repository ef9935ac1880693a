// Reading a guard's columns from the rows that its triggers are shown.
#pragma once

#include "pg/gapless/definition.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace uuidx::gapless {

// A row of the guard's leaf. PostgreSQL computes generated columns only after the BEFORE triggers,
// so until the row is stored the guard has to compute them itself.
struct SlotRow {
    TupleTableSlot *slot;
    bool is_stored;
};

// Lasts for a statement. What it computes is in the caller's memory context.
class RowReader {
public:
    RowReader(const Guard &guard, Relation leaf);

    std::optional<int64> number(SlotRow row) const;
    SeriesKeyBuffer series(SlotRow row) const;

    // Whether the "once" column is set, if there is one.
    bool is_issued(SlotRow row) const;
    bool is_draft(SlotRow row) const { return !number(row) && !is_issued(row); }

    // Compares bit by bit, as the defining trigger's WHEN clause does.
    bool have_same_series(SlotRow a, SlotRow b) const;

private:
    NullableDatum subject(SlotRow row, size_t position) const;

    std::span<Var *const> subjects_;
    Columns columns_;
    bool once_is_boolean_;
    ExprState **generators_ = nullptr; // by subject; null if no subject is generated
    ExprContext *context_ = nullptr;
};

} // namespace uuidx::gapless
