#pragma once

#include "server/engine/engine.h"

namespace tufa {

/// In Prometheus's text format. It asks no source.
std::string metrics_of(Engine& engine);

}  // namespace tufa
