#include "core/names.h"
#include "server/views/refresh_session.h"

// A materialized view whose rows are in a table of some source. Tufa only looks at how old they are.

namespace tufa {
namespace {

TableName name_of_table(const std::string& text) {
  const std::vector<Identifier> parts = split_names(text, '.').value();
  return {parts[0], parts.size() == 3 ? std::optional(parts[1]) : std::nullopt, parts.back()};
}

/// Finds names as a source's own SQL has them.
class CatalogOfSource final : public Catalog {
 public:
  CatalogOfSource(Catalog& catalog, const std::string& source) : catalog_(catalog), source_{source, true} {}

  TablePtr find_table(const TableName& name) override {
    return catalog_.find_table({source_, name.source, name.table});
  }

 private:
  Catalog& catalog_;
  Identifier source_;
};

bool is_string(Type type) { return info(element_of(type.id)).category == TypeCategory::string; }

bool may_go_by_collation(const Function& function, bool takes_a_string) {
  constexpr auto indifferent = std::to_array<std::string_view>({"=",
                                                                "<>",
                                                                "= ANY",
                                                                "<> ALL",
                                                                "||",
                                                                "count",
                                                                "length",
                                                                "left",
                                                                "right",
                                                                "substr",
                                                                "substring",
                                                                "split_part",
                                                                "date_trunc",
                                                                "date_part",
                                                                "extract",
                                                                "timezone",
                                                                "to_char",
                                                                "->",
                                                                "->>",
                                                                function_name::like,
                                                                function_name::cast,
                                                                function_name::fit,
                                                                function_name::array,
                                                                function_name::is_null,
                                                                function_name::is_not_null,
                                                                function_name::is_distinct,
                                                                function_name::is_not_distinct});
  return takes_a_string && !contains(indifferent, function.name);
}

/// The source has computed the rows by its own collations, and Tufa goes by bytes.
void check_needs_no_collation(const Columns& columns, const Query& query) {
  auto check = [](bool may_differ, std::string_view work) {
    if (!may_differ) return;
    throw SqlError(sqlstate::feature_not_supported, "its query has {} of text, which goes by the source's collation",
                   work);
  };
  auto has_strings = [](std::span<const Expr> args) { return std::ranges::any_of(args, is_string, &Expr::type); };
  auto has_string_columns = [&](const ColumnList& list) {
    return std::ranges::any_of(list, [&](ColumnId column) { return is_string(columns[column].type); });
  };
  const std::function<void(Expr)> check_expr = [&](Expr expr) {
    if (expr.kind() == ExprKind::call)
      check(may_go_by_collation(expr.function(), has_strings(expr.args())), expr.function().name);
    if (const Subquery* inner = expr.as_subquery(); inner != nullptr && inner->value) check_expr(*inner->value);
    std::ranges::for_each(expr.args(), check_expr);
  };
  auto check_calls = [&](const std::vector<AggregateCall>& calls) {
    for (const AggregateCall& call : calls) {
      check(may_go_by_collation(*call.function, has_strings(call.args)), call.function->name);
      check(has_strings(call.sort_values), "a sort");
    }
  };
  for_each_operator(query.rel, [&](Rel rel) {
    std::ranges::for_each(rel.op().exprs(), check_expr);
    if (const auto* group = rel.as<Aggregate>()) check_calls(group->calls);
    if (const auto* group = rel.as<GroupingSets>()) check_calls(group->calls);
    if (rel.is<Limit>() || rel.is<Expand>()) check(has_string_columns(rel.op().reads().list()), "a sort or a set");
    if (const auto* window = rel.as<Window>())
      check(has_string_columns((window->reads() - (columns_of(window->partition) - columns_of(window->order))).list()),
            "a window");
  });
}

bool can_hold(Type stored, Type wanted) {
  auto are_both = [&](TypeSet types) { return types.contains(stored.id) && types.contains(wanted.id); };
  return (stored.id == wanted.id && !wanted.has_records()) || are_both(integer_types | TypeId::numeric) ||
         are_both(text_types);
}

size_t place_of(const Table& table, const std::string& name, Type type) {
  const std::vector<size_t> found = Identifier{name}.find_in(map_to_vector(table.columns, &TableColumn::name));
  if (found.size() != 1) {
    throw SqlError(sqlstate::undefined_column, R"(table "{}" has no column "{}")", table.name, name)
        .with_hint("Name each of the query's outputs as the table does.");
  }
  if (const Type stored = table.columns[found[0]].type; !can_hold(stored, type)) {
    throw SqlError(sqlstate::datatype_mismatch, R"(column "{}" of table "{}" is {}, and the query gives {})", name,
                   table.name, stored.to_string(), type.to_string());
  }
  return found[0];
}

/// Nothing if the query gives no time.
std::optional<TimestampTz> when_filled(RefreshSession& session) {
  const std::string sql = fmt::format("SELECT CAST(({}) AS timestamptz)",
                                      text_of(std::get<SelectStatement>(parse(session.config().filled_at).at(0))));
  const auto rows = session.hold([&](Builder& b, Catalog& catalog) { return session.bind(b, catalog, sql); }, true);
  const Value time(TypeId::timestamptz, (*rows)[0].columns[0], 0);
  return time.is_null() ? std::nullopt : std::optional(time.get<TimestampTz>());
}

}  // namespace

Filling find_outside_table(RefreshSession& session) {
  const MaterializedConfig& config = session.config();
  const TimestampTz now = current_instant();
  const std::optional<TimestampTz> filled = when_filled(session);
  if (!filled) return {};
  if (ticks(*filled) > ticks(current_instant()) + micros_per_minute) {
    throw SqlError(sqlstate::data_exception, "filled_at gives {}, which is in the future",
                   Value::of(*filled).to_string())
        .with_hint("A time with no zone is read in the view's time_zone, which is UTC by default.");
  }
  const auto table = std::make_shared<const Table>(*session.find_table(name_of_table(config.table)));
  const std::string offered =
      config.query.empty() ? session.setup().source(table->source).materialized_query(table, session.cancellation())
                           : "";
  size_t plain_columns = 0;
  const auto [builder, query, looks_at_the_time] = session.define([&](Builder& b, Catalog& catalog) {
    CatalogOfSource own(catalog, table->source);
    const Query given = offered.empty() ? session.bind_own_query(b, catalog) : session.bind(b, own, offered);
    plain_columns = given.outputs.size();
    return session.loosened(b, given, [&](const Reference& /*reference*/) { return config.has_lossless_joins; });
  });
  if (looks_at_the_time)
    throw SqlError(sqlstate::feature_not_supported,
                   "its query looks at the time, and what that was when the table was filled is not known");
  if (!offered.empty()) check_needs_no_collation(builder->columns(), query);

  std::vector<std::optional<size_t>> places(query.outputs.size());
  for (size_t i = 0; i < plain_columns; ++i) {
    if (std::ranges::count(query.names, query.names[i]) > 1)
      throw SqlError(sqlstate::duplicate_column, R"(its query has two columns named "{}")", query.names[i]);
    places[i] = place_of(*table, query.names[i], builder->columns()[query.outputs[i]].type);
  }
  Filling filling = session.finish({{{config.name, "", {builder, query}, table, std::move(places)}}});
  constexpr int64_t a_century = 36'500 * micros_per_day;
  filling.began -=
      std::chrono::microseconds(ticks(now) - std::clamp(ticks(*filled), ticks(now) - a_century, ticks(now)));
  return filling;
}

}  // namespace tufa
