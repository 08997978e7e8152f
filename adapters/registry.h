#pragma once

#include "adapters/adapter.h"

namespace tufa {

const std::vector<AdapterKind>& builtin_adapters();

}  // namespace tufa
