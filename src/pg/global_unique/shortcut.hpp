// Spares an INSERT of one row the guard's WHEN clause, which costs more to prepare than the claim
// does to write. See ../guards/statements.hpp. The clause itself runs for any other statement, for
// a session's first, and for a key that has an expression or a WHERE.
#pragma once

namespace uuidx::guards {

// Installs the hook that does this, the first time that it is called. Not on YugabyteDB.
void speed_up_inserts();

} // namespace uuidx::guards
