// A key as the database keeps it: a table of one row, which row security shows to its owner alone.
// protection.cpp keeps ordinary commands from destroying that row.
#pragma once

#include "pg/postgres.hpp"

#include "core/feistel.hpp"

namespace uuidx {

inline constexpr const char *secret_column = "secret";

// The OID of uuidx_internal.key_secret.
Oid secret_type();

// Whether the table has a key's column. A copy of a key has it too, as has a key that is being
// restored.
bool has_secret_column(Oid table);

// The name of the trigger that keeps the key from changing, or null if the table is not a key.
const char *key_trigger_name(Oid table);

// Raises an error unless the table is a key on which the current user has SELECT, and has a secret.
std::array<uint8_t, secret_size> read_secret(Oid table);

// Whether uuidx_drop_key() is running.
bool is_dropping_key();

// Whether the key lacks its secret. Nothing if the table is not a key.
std::optional<bool> is_empty_key(Oid table);

} // namespace uuidx
