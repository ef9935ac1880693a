// The number that sets this server's snowflakes and rowids apart from those of other writers.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx {

struct NodeNumber {
    int number;
    const char *source; // as uuidx_status() shows it: "setting", "citus" or "derived"

    bool is_derived() const { return std::string_view(source) == "derived"; }
};

// Defines the setting uuidx.node_id, when the library is loaded.
void define_node_setting();

// The node number as this session's configuration has it. Raises an error if there is none.
NodeNumber configured_node();

} // namespace uuidx
