// The expressions of an index reach a guard's triggers as SQL text, which not all of them survive.
#pragma once

#include "pg/guards/catalog.hpp"

namespace uuidx::guards {

// Why the expression cannot be written into a trigger, as a sentence about its index, or null.
const char *find_unwritable(Node *expression);

} // namespace uuidx::guards
