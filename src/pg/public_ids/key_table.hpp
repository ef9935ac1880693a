// A key as the database keeps it: a table of one row, which row security shows to its owner alone.
#pragma once

#include "pg/postgres.hpp"

#include "core/public_ids.hpp"

namespace uuidx {

// Makes the table for a name as the user typed it, and returns its OID.
Oid create_key_table(text *name, Secret secret);

// Raises an error unless the table is a key on which the current user has SELECT.
MaskingKey read_key_table(Oid table);

} // namespace uuidx
