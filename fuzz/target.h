#pragma once

#include <cstdio>
#include <cstdlib>

#include "core/error.h"
#include "server/allocation_ceiling.h"

// What each fuzzer's one source file includes. It defines `try_input`, and this gives it to libFuzzer.

namespace tufa {

/// Refusing the input with an SqlError is fine. Any other exception is a finding.
void try_input(std::string_view input);

inline void expect(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "expected {}\n", what);
  std::abort();
}

/// Takes the first byte, or 0.
inline size_t take_choice(std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input[0]);
  input.remove_prefix(1);
  return choice;
}

}  // namespace tufa

// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    const tufa::AllocationCeiling ceiling(size_t{48} << 20);  // libFuzzer takes 25 MB. Larger values only take longer.
    tufa::try_input({data, size});
  } catch (const std::exception&) {
    const tufa::SqlError error = tufa::current_error();
    tufa::expect(error.state != tufa::sqlstate::internal_error, "no " + error.message);
  }
  return 0;
}
