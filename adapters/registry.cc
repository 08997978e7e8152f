#include "adapters/registry.h"

namespace tufa {

AdapterKind mysql_adapter();
AdapterKind postgres_adapter();
AdapterKind sqlite_adapter();

const std::vector<AdapterKind>& builtin_adapters() {
  static const std::vector<AdapterKind> kinds{mysql_adapter(), postgres_adapter(), sqlite_adapter()};
  return kinds;
}

}  // namespace tufa
