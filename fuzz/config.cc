// The text of a config file. Nothing connects to its sources.

#include <sys/mman.h>
#include <unistd.h>

#include "adapters/registry.h"
#include "fuzz/target.h"
#include "server/engine/engine.h"

void tufa::try_input(std::string_view input) {
  // A device or a pipe, named as a password's file, would be read for ever.
  if (input.find("dev") != std::string_view::npos) return;
  static const int file = memfd_create("tufa.toml", 0);
  expect(ftruncate(file, 0) == 0 && pwrite(file, input.data(), input.size(), 0) == std::ssize(input), "a file");
  const Engine engine(Config::read(fmt::format("/proc/self/fd/{}", file), builtin_adapters()), builtin_adapters());
}
