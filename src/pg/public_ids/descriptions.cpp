// The functions of public ids that the planner turns into lookups of the id itself. Their inverses
// are in inverses.cpp.
#include "pg/planner/description.hpp"

extern "C" {
SqlFunction uuidx_mask_uuid, uuidx_mask_bigint, uuidx_encode_uuid, uuidx_encode_bigint,
    uuidx_to_typeid;
}

namespace uuidx::planner {
namespace {

// The overloads that take an id as text are left out: one id has many spellings.
constexpr Reversible functions[] = {
    {uuidx_mask_uuid, "find_masked_uuid"},    {uuidx_mask_bigint, "find_masked_bigint"},
    {uuidx_encode_uuid, "find_encoded_uuid"}, {uuidx_encode_bigint, "find_encoded_bigint"},
    {uuidx_to_typeid, "find_typeid"},
};

} // namespace

constinit const std::span<const Reversible> reversible_functions = functions;

} // namespace uuidx::planner
