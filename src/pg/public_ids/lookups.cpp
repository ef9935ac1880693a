// The functions of public ids that the planner turns into lookups of the id itself.
#include "pg/planner/description.hpp"

const std::span<const uuidx::planner::Reversible> uuidx::planner::reversible_functions;
