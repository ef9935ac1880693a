// Finding a function's description. A function is recognized by the address of its C code, because
// its OID differs between databases and its name can be changed.
#include "pg/planner/description.hpp"

#include "pg/compat.hpp"

extern "C" {
#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
}

namespace uuidx::planner {
namespace {

template <typename Description>
const Description *find(std::span<const Description> table, Oid function) {
    if (function < FirstNormalObjectId || !OidIsValid(get_func_support(function)))
        return nullptr;
    FmgrInfo info;
    fmgr_info(function, &info);
    const auto row = std::find_if(table.begin(), table.end(), [&](const Description &description) {
        return description.function == info.fn_addr;
    });
    return row == table.end() ? nullptr : &*row;
}

bool is_described(Oid function, void * /*context*/) {
    return as_time_function(function) || as_reversible(function);
}

bool finds_described_function(Node *node, void *context) {
    return node && (check_functions_in_node(node, is_described, context) ||
                    compat::walk_children(node, finds_described_function));
}

} // namespace

const TimeFunction *as_time_function(Oid function) {
    return find(time_functions, function);
}

const Reversible *as_reversible(Oid function) {
    return find(reversible_functions, function);
}

bool has_described_function(void *expression) {
    return finds_described_function(static_cast<Node *>(expression), nullptr);
}

} // namespace uuidx::planner
