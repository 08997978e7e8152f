#pragma once

#include "conventions/source_convention.h"
#include "server/catalog/system_catalog.h"

namespace tufa {

StreamPtr read_system_table(SystemCatalog& catalog, ReadRequest request);

/// The built-in adapter: it reads the tables of pg_catalog, information_schema and tufa, and passes other reads on. It
/// runs on the query's own thread, since its rows depend on the session, and before the query takes any connection,
/// since listing a source needs one.
class SystemReader final : public SourceReader {
 public:
  SystemReader(SystemCatalog& catalog, SourceReader& sources) : catalog_(catalog), sources_(sources) {}

  StreamPtr read(const Converter& converter, ReadRequest request, LateStatements late) override;

 private:
  SystemCatalog& catalog_;
  SourceReader& sources_;
};

}  // namespace tufa
