#pragma once

#include "server/engine/engine.h"

namespace tufa {

/// The query, optimised, in the named dialect. Tables are looked up in the engine's sources, and are
/// written without their source's name. No rows are read.
std::string translate(const std::shared_ptr<Engine>& engine, std::string_view sql, const std::string& dialect);

}  // namespace tufa
