// A table that a subscription feeds has another writer, the publisher, which may have derived the
// same node number as this server. So ids with a derived number must not go into such a table.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx {

// Call it before making ids with a derived node number. Raises an error, now or at commit, if this
// transaction writes to a table that a subscription feeds.
void refuse_subscribed_tables();

} // namespace uuidx
