#include "adapters/registry.h"

namespace tufa {

AdapterKind cassandra_adapter();
AdapterKind files_adapter();
AdapterKind kafka_adapter();
AdapterKind mysql_adapter();
AdapterKind opensearch_adapter();
AdapterKind postgres_adapter();
AdapterKind spark_adapter();
AdapterKind splunk_adapter();
AdapterKind sqlite_adapter();

const std::vector<AdapterKind>& builtin_adapters() {
  static const std::vector<AdapterKind> kinds{cassandra_adapter(), files_adapter(),      kafka_adapter(),
                                              mysql_adapter(),     opensearch_adapter(), postgres_adapter(),
#ifdef TUFA_SPARK
                                              spark_adapter(),
#endif
                                              splunk_adapter(),    sqlite_adapter()};
  return kinds;
}

}  // namespace tufa
