// Gapless numbers as a kind of guard. README.md explains the design.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::gapless {

extern const guards::Kind guard_kind;

} // namespace uuidx::gapless
