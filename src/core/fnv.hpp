// The Fowler/Noll/Vo hashes, which CockroachDB shards its indexes by.
#pragma once

#include <cstdint>
#include <string_view>

namespace uuidx {

// FNV-1 multiplies before it takes in a byte, FNV-1a after.
enum class FnvVariant { fnv1, fnv1a };

template <typename Word, FnvVariant variant>
class Fnv {
public:
    constexpr void add(std::string_view bytes) {
        for (const char c : bytes) {
            const auto byte = static_cast<uint8_t>(c);
            hash_ = variant == FnvVariant::fnv1 ? hash_ * prime ^ byte : (hash_ ^ byte) * prime;
        }
    }

    // A 32-bit hash is never negative.
    constexpr int64_t result() const { return static_cast<int64_t>(hash_); }

private:
    static constexpr Word prime{sizeof(Word) == 4 ? 0x01000193 : 0x100000001b3};
    static constexpr uint64_t offset_basis = sizeof(Word) == 4 ? 0x811c9dc5 : 0xcbf29ce484222325;

    Word hash_{offset_basis};
};

} // namespace uuidx
