// Memory for the UUIDs that one call site returns.
//
// A function normally pallocs its result in the caller's per-row context. The executor must then
// reset that context for every row, which it skips if nothing was allocated, and the two cost more
// than making the UUID. So we return the slots of a buffer in turn.
//
// A result must stay valid until the context in which we were called is reset. So when the buffer
// is full we ask to be told of that context's next reset, and use palloc until then. The buffer is
// in the parent context, like the expression's constants, which no caller frees either.
#pragma once

#include "pg/postgres.hpp"

#include <new>

extern "C" {
#include "nodes/memnodes.h"
#include "utils/uuid.h"
}

namespace uuidx {

class ResultBuffer {
public:
    // Returns room for this call's result. The buffer is kept in the call site's fn_extra.
    static pg_uuid_t *allocate(FmgrInfo *site) {
        auto *buffer = site ? static_cast<ResultBuffer *>(site->fn_extra) : nullptr;
        if (buffer && buffer->context_ == CurrentMemoryContext && buffer->used_ < capacity)
            [[likely]]
            return &buffer->slots_[buffer->used_++];
        return allocate_slowly(site, buffer);
    }

private:
    // A call site gets a buffer only if it is in an expression, and is called in a child of the
    // context that holds the site. That is how the executor calls it, for each row.
    [[gnu::noinline]] static pg_uuid_t *allocate_slowly(FmgrInfo *site, ResultBuffer *buffer) {
        if (site && site->fn_expr && CurrentMemoryContext->parent == site->fn_mcxt) {
            if (!buffer)
                site->fn_extra =
                    new (MemoryContextAlloc(site->fn_mcxt, sizeof(ResultBuffer))) ResultBuffer;
            else if (buffer->context_ == CurrentMemoryContext && !buffer->awaits_reset_)
                buffer->await_reset();
        }
        return static_cast<pg_uuid_t *>(palloc(sizeof(pg_uuid_t)));
    }

    void await_reset() {
        awaits_reset_ = true;
        on_reset_ = {reuse, this, nullptr};
        MemoryContextRegisterResetCallback(context_, &on_reset_);
    }

    static void reuse(void *argument) {
        auto *buffer = static_cast<ResultBuffer *>(argument);
        buffer->used_ = 0;
        buffer->awaits_reset_ = false;
    }

    static constexpr int capacity = 60; // the whole is just under 1 KiB

    MemoryContext context_ = CurrentMemoryContext;
    int used_ = 0;
    bool awaits_reset_ = false;
    MemoryContextCallback on_reset_;
    std::array<pg_uuid_t, capacity> slots_;
};

} // namespace uuidx
