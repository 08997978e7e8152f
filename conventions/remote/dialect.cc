#include "conventions/remote/dialect.h"

namespace tufa {

bool Call::tests_against_constants() const {
  return std::ranges::all_of(args.subspan(1),
                             [](const Operand& arg) { return arg.constant != nullptr || arg.is_argument; });
}

std::string Dialect::quote(std::string_view name) const { return enquote(name, '"'); }

}  // namespace tufa
