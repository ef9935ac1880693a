// This process's random bits.
#pragma once

#include "core/random_pool.hpp"

namespace uuidx {

// Seeded at its first draw. The postmaster never draws, so no backend inherits a key.
inline constinit RandomPool process_pool;

inline uint64_t random_word() {
    return process_pool.draw([](RandomPool::Key &key) { randombytes_buf(key.data(), key.size()); });
}

} // namespace uuidx
