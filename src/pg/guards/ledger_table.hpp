// Making a guard's ledger, and the DDL that it needs afterwards.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

void create_ledger(const Guard &guard);

// The ledger's key as a constraint for CREATE TABLE or ALTER TABLE ... ADD.
const char *sql_ledger_key(const LedgerLayout &layout);

// Gives the ledger its own two triggers, which discard others' writes and refill it after TRUNCATE.
void protect_ledger(Oid ledger, const char *label);

// Gives the ledger the table's owner, and row security if the table has it.
void follow_table(const Guard &guard);

// Empties the ledger, and does not have it filled again.
void truncate_ledger(const Guard &guard);

} // namespace uuidx::guards
