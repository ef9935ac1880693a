// A set of positive numbers, each within a series. A run of numbers takes about a byte for each.
#pragma once

#include "pg/gapless/series.hpp"

#include <bit>

namespace uuidx::gapless {

class NumberSet {
public:
    // The members among 64 consecutive numbers of one series.
    struct Block {
        struct {
            Series *series;
            int64 first;
        } key;
        uint64 members;

        template <typename Visit>
        void for_each(Visit visit) const {
            for (uint64 left = members; left != 0; left &= left - 1)
                visit(key.series, key.first + std::countr_zero(left));
        }
    };

    // The set lives in the current memory context.
    NumberSet();
    void destroy() { hash_destroy(blocks_); }

    // Returns false if the number was a member already.
    bool add(Series *series, int64 number);
    bool contains(Series *series, int64 number) const;
    int64 size() const { return size_; }

    // Calls visit(series, number) for each member, by series and then by number.
    template <typename Visit>
    void for_each(Visit visit) const {
        for (const ListCell &cell : cells(sorted_blocks())) {
            CHECK_FOR_INTERRUPTS();
            static_cast<Block *>(cell.ptr_value)->for_each(visit);
        }
    }

private:
    List *sorted_blocks() const;

    HTAB *blocks_;
    int64 size_ = 0;
};

} // namespace uuidx::gapless
