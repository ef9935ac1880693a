#include "pg/guards/barrier.hpp"

#include "pg/guards/ledger_table.hpp"
#include "pg/guards/setup.hpp"
#include "pg/owner.hpp"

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
        run_ddl(guard.table,
                psprintf("ALTER TABLE %s ADD CONSTRAINT %s CHECK (false) NOT VALID",
                         sql_name(guard.table), quote_identifier(barrier_name(guard.label))));
}

void lower_barrier(Oid table, const char *label) {
    if (!has_barrier(table, label))
        return;
    if (const Guard *guard = find_guard(table, label);
        guard && (guard->state == State::incomplete || !is_protected(guard->ledger)))
        return;
    run_ddl(table, psprintf("ALTER TABLE %s DROP CONSTRAINT %s", sql_name(table),
                            quote_identifier(barrier_name(label))));
}

} // namespace uuidx::guards
