#include "server/catalog/system_reader.h"

#include "server/catalog/fillers.h"
#include "server/catalog/system_tables.h"

namespace tufa {

StreamPtr read_system_table(SystemCatalog& catalog, ReadRequest request) {
  const TablePtr table = request.tables[0];
  auto rows = std::make_unique<RowSink>(std::move(request), catalog.environment(), catalog.session().engine.memory());
  const std::vector<Fillers> families =
      table->source == gateway_schema
          ? std::vector{gateway_fillers()}
          : std::vector{builtin_fillers(), relation_fillers(), session_fillers(), standard_fillers()};
  for (Fillers family : families) {
    if (const auto found = std::ranges::find(family, table->name, &Filler::table); found != family.end())
      found->fill(catalog, *rows);
  }
  return rows;
}

StreamPtr SystemReader::read(const Converter& converter, ReadRequest request, LateStatements late) {
  if (converter.input.traits().convention == &system_convention())
    return read_system_table(catalog_, std::move(request));
  return sources_.read(converter, std::move(request), std::move(late));
}

}  // namespace tufa
