#include "pg/gapless/number_set.hpp"

namespace uuidx::gapless {
namespace {

using Key = decltype(NumberSet::Block::key);

Key block_key(Series *series, int64 number) {
    Assert(number > 0);
    Key key;
    memset(&key, 0, sizeof(key)); // the padding is hashed too
    key.series = series;
    key.first = number - number % 64;
    return key;
}

uint64 bit_of(int64 number) {
    return uint64{1} << number % 64;
}

} // namespace

NumberSet::NumberSet() {
    HASHCTL control{};
    control.keysize = sizeof(Key);
    control.entrysize = sizeof(Block);
    control.hcxt = CurrentMemoryContext;
    blocks_ = hash_create("uuidx numbers", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

bool NumberSet::add(Series *series, int64 number) {
    const Key key = block_key(series, number);
    bool found;
    auto *block = static_cast<Block *>(hash_search(blocks_, &key, HASH_ENTER, &found));
    if (!found)
        block->members = 0;
    if (block->members & bit_of(number))
        return false;
    block->members |= bit_of(number);
    size_++;
    return true;
}

bool NumberSet::contains(Series *series, int64 number) const {
    const Key key = block_key(series, number);
    const auto *block = static_cast<Block *>(hash_search(blocks_, &key, HASH_FIND, nullptr));
    return block && (block->members & bit_of(number));
}

List *NumberSet::sorted_blocks() const {
    List *blocks = NIL;
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, blocks_);
    while (void *block = hash_seq_search(&scan))
        blocks = lappend(blocks, block);
    list_sort(blocks, [](const ListCell *left, const ListCell *right) {
        const Key &a = static_cast<Block *>(left->ptr_value)->key;
        const Key &b = static_cast<Block *>(right->ptr_value)->key;
        return a.series != b.series ? compare_series(*a.series, *b.series)
                                    : (a.first > b.first) - (a.first < b.first);
    });
    return blocks;
}

} // namespace uuidx::gapless
