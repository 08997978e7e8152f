#pragma once

#include <string>

namespace tufa {

/// A UUID's text, to name something at a source that other gateways use too.
std::string random_id();

}  // namespace tufa
