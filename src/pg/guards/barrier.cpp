#include "pg/guards/barrier.hpp"

#include "pg/guards/ledger_lookup.hpp"
#include "pg/guards/own_ddl.hpp"

namespace uuidx::guards {
namespace {

const char *barrier_name(const char *label) {
    return psprintf("%s_is_not_whole", label);
}

bool has_barrier(Oid table, const char *label) {
    return OidIsValid(get_relation_constraint_oid(table, barrier_name(label), true));
}

} // namespace

void raise_barrier(const Guard &guard) {
    if (!has_barrier(guard.table, guard.label))
        alter_table(guard.table, psprintf("ADD CONSTRAINT %s CHECK (false) NOT VALID",
                                          quote_identifier(barrier_name(guard.label))));
}

void lower_barrier(Oid table, const char *label) {
    if (!has_barrier(table, label))
        return;
    if (const Guard *guard = find_guard(table, label);
        guard && (guard->state == State::incomplete || !is_protected(guard->ledger)))
        return;
    alter_table(table, psprintf("DROP CONSTRAINT %s", quote_identifier(barrier_name(label))));
}

} // namespace uuidx::guards
