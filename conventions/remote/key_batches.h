#pragma once

#include "conventions/remote/translator.h"
#include "conventions/source_convention.h"

namespace tufa {

/// See `SourceConvention::statements`. Keys go as one list, as several, as a range or not at all, by their number and
/// by the longest statement that the source takes.
std::vector<std::string> write_with_cargo(const Translator& translator, const Converter& converter, const Cargo& cargo);

}  // namespace tufa
