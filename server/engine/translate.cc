#include "server/engine/translate.h"

#include "conventions/remote/translation.h"
#include "core/lists.h"
#include "server/engine/session.h"
#include "server/engine/statement_context.h"

namespace tufa {
namespace {

class AdoptingCatalog final : public Catalog {
 public:
  AdoptingCatalog(Catalog& real, const DialectTarget& target) : real_(real), target_(target) {}

  TablePtr find_table(const TableName& name) override {
    Table table = *real_.find_table(name);
    if (!name.schema) table.schema.clear();
    const std::string& first = source_of_.emplace(std::pair(table.schema, table.name), table.source).first->second;
    if (first != table.source) {
      throw SqlError(sqlstate::duplicate_alias, R"(tables "{0}.{2}" and "{1}.{2}" would have the same name)", first,
                     table.source, table.name);
    }
    return target_.adopt(table);
  }

  const View* find_view(const TableName& name) override { return real_.find_view(name); }

 private:
  Catalog& real_;
  const DialectTarget& target_;
  std::map<std::pair<std::string, std::string>, std::string> source_of_;
};

const Dialect& dialect_named(const std::string& name, const Engine& engine) {
  std::vector<std::string> known;
  for (const AdapterKind& kind : engine.adapter_kinds()) {
    if (kind.dialects.contains(name)) return *kind.dialects.at(name);
    for (const auto& [other, dialect] : kind.dialects) known.push_back(other);
  }
  throw not_supported(fmt::format(R"(dialect "{}")", name))
      .with_hint(fmt::format("The dialects are {}.", join(known, ", ")));
}

}  // namespace

std::string translate(const std::shared_ptr<Engine>& engine, std::string_view sql, const std::string& dialect) {
  const DialectTarget target(dialect, dialect_named(dialect, *engine));
  Session session(engine);
  Statement statement = session.prepare(sql);
  if (const auto* refused = std::get_if<RefusedStatement>(&statement)) throw SqlError(refused->reason);
  const auto* select = std::get_if<SelectStatement>(&statement);
  if (select == nullptr) throw SqlError(sqlstate::syntax_error, "only a SELECT can be translated");

  const Settings& settings = session.settings();
  StatementContext context(session.view(), {});
  AdoptingCatalog catalog(context.tables, target);
  const Query query = bind_statement(context.builder, *select, catalog);
  if (query.is_stream) throw not_supported("translating a stream");
  return target.translate(context.builder, query,
                          {.disabled_rules = settings.disabled_rules, .search = settings.search});
}

}  // namespace tufa
