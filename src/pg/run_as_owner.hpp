// Planning a statement on a table runs code that the table's owner chose: the planner evaluates
// what is constant in index expressions and predicates, statistics, checks and partition keys. So a
// superuser's audit or cron job runs such statements as that owner, as amcheck and VACUUM do.
#pragma once

#include "pg/owner.hpp"

namespace uuidx {

// Runs a command as the relation's owner, in a security-restricted operation. The caller must have
// that role's privileges already, and so gains none.
void run_as_owner(Oid relation, const char *command);

} // namespace uuidx
