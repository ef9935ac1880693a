// Random bits at a few nanoseconds a word, where a call into the kernel takes hundreds.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include <sodium.h>

namespace uuidx {

// A ChaCha20 stream with fast key erasure: the start of each batch replaces the key, and a word is
// wiped as it is handed out, so the pool's memory tells nothing of earlier draws.
class RandomPool {
public:
    using Key = std::array<uint8_t, crypto_stream_chacha20_KEYBYTES>;

    // Returns 64 random bits. The first call runs seed(Key &), which must fill in a random key.
    template <typename Seed>
    uint64_t draw(Seed seed) {
        if (left_ == 0) [[unlikely]]
            refill(seed);
        return std::exchange(batch_.words[--left_], 0);
    }

private:
    template <typename Seed>
    [[gnu::noinline]] void refill(Seed seed) {
        if (!std::exchange(seeded_, true))
            seed(batch_.key);

        // A key is used once, so the nonce can be constant.
        constexpr std::array<uint8_t, crypto_stream_chacha20_NONCEBYTES> nonce{};
        Key key = batch_.key;
        crypto_stream_chacha20(reinterpret_cast<uint8_t *>(&batch_), sizeof batch_, nonce.data(),
                               key.data());
        sodium_memzero(key.data(), key.size());
        left_ = batch_.words.size();
    }

    struct {
        Key key;
        std::array<uint64_t, (4096 - sizeof(Key)) / sizeof(uint64_t)> words;
    } batch_{};
    size_t left_ = 0;
    bool seeded_ = false;
};

} // namespace uuidx
