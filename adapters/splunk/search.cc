#include "adapters/splunk/search.h"

#include <fmt/core.h>

#include "conventions/constant_condition.h"
#include "core/types/text.h"

namespace tufa::splunk {
namespace {

using Term = std::optional<std::string>;

bool is_plain_name(std::string_view field) {
  auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; };
  return !field.empty() && !is_digit(field[0]) && field[0] != '.' && std::ranges::all_of(field, is_plain);
}

/// To the search command these are no fields, but operators, options and kinds of saved search.
bool is_reserved(const std::string& field) {
  constexpr std::array<std::string_view, 27> words{"and",
                                                   "case",
                                                   "earliest",
                                                   "endtime",
                                                   "endtimeu",
                                                   "eventtag",
                                                   "eventtype",
                                                   "eventtypetag",
                                                   "hosttag",
                                                   "in",
                                                   "index_earliest",
                                                   "index_latest",
                                                   "latest",
                                                   "not",
                                                   "now",
                                                   "or",
                                                   "savedsearch",
                                                   "savedsplunk",
                                                   "search",
                                                   "splunk_server",
                                                   "splunk_server_group",
                                                   "starttime",
                                                   "starttimeu",
                                                   "tag",
                                                   "term",
                                                   "timeformat",
                                                   "xor"};
  const std::string lower = to_lower(field);
  return lower.starts_with('_') || lower.ends_with("ago") || lower.starts_with("searchtimespan") ||
         contains(words, lower);
}

/// A backtick starts a macro, which may hold commands.
bool has_commands(const DeclaredTable& table) { return table.search.find_first_of("|`") != std::string::npos; }

// A * cannot be escaped. What Splunk makes of the rest that is refused here is not documented.
Term literal(std::string_view text, std::string_view wildcard = "") {
  constexpr size_t longest = 1000;
  auto is_doubtful = [](char c) { return (c >= 0 && c < ' ') || c == '\x7f' || c == '*' || c == '`'; };
  if (text.empty() || text.size() > longest || trim_space(text) != text || std::ranges::any_of(text, is_doubtful))
    return std::nullopt;
  std::string escaped;
  for (const char c : text) escaped.append(c == '"' || c == '\\' ? 1 : 0, '\\').push_back(c);
  return fmt::format(R"("{}{}")", escaped, wildcard);
}

Term term_for_equality(const TableColumn& column, std::span<const Value> values) {
  std::vector<std::string> items;
  for (const Value& value : values) {
    const bool is_text = text_types.contains(column.type.id);
    const std::optional<int64_t> whole = is_text ? std::nullopt : whole_number_in(value, INT64_MIN, INT64_MAX);
    const Term item = is_text ? literal(value.get<Text>()) : whole ? literal(std::to_string(*whole)) : std::nullopt;
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return items.size() == 1 ? column.name + "=" + items[0] : fmt::format("{} IN ({})", column.name, join(items, ", "));
}

// Splunk compares numbers as doubles, in which two different integers may be equal.
Term term_for_bound(const TableColumn& column, const ConstantCondition& test) {
  const std::optional<int64_t> bound =
      integer_types.contains(column.type.id) ? whole_number_in(test.values[0], INT64_MIN, INT64_MAX) : std::nullopt;
  return bound ? Term(fmt::format("{}{}={}", column.name, test.comparison[0], *bound)) : std::nullopt;
}

Term term_for_pattern(Expr like, const Columns& columns) {
  const TableColumn* column = like[0].as_column() ? columns[*like[0].as_column()].origin : nullptr;
  if (column == nullptr || !is_searchable(*column) || like[1].as_constant() == nullptr || like[1].is_null())
    return std::nullopt;
  const Text pattern = like[1].as_constant()->get<Text>();
  // A wildcard is reliable only at the end of a word.
  const auto* end = std::ranges::find_if_not(pattern, [](char c) { return is_letter(c) || is_digit(c); });
  const Term prefix = literal({pattern.begin(), end}, "*");
  return prefix ? Term(column->name + "=" + *prefix) : std::nullopt;
}

// No negation is sent: Splunk ignores case, so it would drop too much.
Term term_for(Expr condition, const Columns& columns) {
  if (const bool is_or = condition.kind() == ExprKind::disjunction;
      is_or || condition.kind() == ExprKind::conjunction) {
    std::vector<std::string> parts;
    for (Expr part : condition.args()) {
      const Term term = term_for(part, columns);
      if (!term && is_or) return std::nullopt;
      if (term) parts.push_back(*term);
    }
    return parts.empty() ? std::nullopt : Term("(" + join(parts, is_or ? " OR " : " AND ") + ")");
  }
  if (condition.is_call_to(function_name::like)) return term_for_pattern(condition, columns);
  const std::optional<ConstantCondition> test = ConstantCondition::of(condition);
  const TableColumn* column = test ? columns[test->column].origin : nullptr;
  if (column == nullptr || !is_searchable(*column) || test->comparison == "<>") return std::nullopt;
  return test->comparison == "=" ? term_for_equality(*column, test->values) : term_for_bound(*column, *test);
}

/// In whole seconds since 1970, rounded outward.
struct TimeBounds {
  /// Returns whether the condition gives a bound.
  bool narrow(const DeclaredTable& table, Expr condition, const Columns& columns) {
    constexpr int64_t latest_usable = INT32_MAX;
    // The bounds are for the events. Commands may give rows other times, and the table's own bounds must stand.
    const bool has_own = has_commands(table) || to_lower(table.search).find("earliest") != std::string::npos ||
                         to_lower(table.search).find("latest") != std::string::npos;
    const std::optional<ConstantCondition> test = has_own ? std::nullopt : ConstantCondition::of(condition);
    const TableColumn* column = test ? columns[test->column].origin : nullptr;
    if (column == nullptr || column->name != time_field || test->comparison == "<>") return false;
    const auto [least, most] =
        std::ranges::minmax(test->values, [](const Value& a, const Value& b) { return a.compare(b) < 0; });
    auto second_of = [&](const Value& value) {
      const int64_t second = floor_divide(unix_millis_of(value, false).value_or(0), 1000);
      return second > 0 && second < latest_usable ? std::optional(second) : std::nullopt;
    };
    const std::optional<int64_t> from = test->is_upper_bound() ? std::nullopt : second_of(least);
    const std::optional<int64_t> last = test->is_lower_bound() ? std::nullopt : second_of(most);
    if (from) earliest = std::max(earliest, from);
    if (last) latest = std::min(latest.value_or(latest_usable), *last + 1);
    return from || last;
  }

  std::vector<std::string> terms() const {
    // Splunk refuses an empty span. And with no `latest`, it would end the span now.
    if (earliest && latest && *earliest >= *latest)
      return {fmt::format("earliest={} latest={}", *earliest, *earliest + 1)};
    if (!earliest && !latest) return {};
    return {fmt::format("earliest={} latest={}", earliest.value_or(0), latest.value_or(INT32_MAX))};
  }

  std::optional<int64_t> earliest;
  std::optional<int64_t> latest;  // It is the first that is left out.
};

// The time is always there, so that no row is empty. As it is, it would come in the zone of Splunk's user.
std::string projection(std::span<const ColumnId> wanted, const Columns& columns) {
  std::vector<std::string> copies{
      fmt::format(R"({}=strftime(_time, "%s.%6N"))", name_in_rows(std::string(time_field)))};
  std::vector<std::string> fields{name_in_rows(std::string(time_field))};
  bool are_plain = true;
  for (const ColumnId id : wanted) {
    const std::string& field = columns[id].origin->name;
    are_plain &= is_plain_name(field);
    if (field == time_field) continue;
    if (fields.emplace_back(name_in_rows(field)) != field)
      copies.push_back(fmt::format("{}='{}'", fields.back(), field));
  }
  return fmt::format(" | eval {} | fields {} | fields - _*", join(copies, ", "), are_plain ? join(fields, ", ") : "*");
}

}  // namespace

bool is_searchable(const TableColumn& column) {
  return (text_types | integer_types).contains(column.type.id) && is_plain_name(column.name) &&
         !is_reserved(column.name);
}

bool can_narrow(const DeclaredTable& table, Expr condition, const Columns& columns) {
  return term_for(condition, columns) || TimeBounds().narrow(table, condition, columns);
}

// Internal fields are many and large, and can only be dropped all together.
std::string name_in_rows(const std::string& field) {
  return field.starts_with('_') && is_plain_name(field) ? "tufa" + field : field;
}

std::string write_search(const TableRead& read, const Conjuncts& conditions, std::span<const ColumnId> wanted,
                         const Columns& columns) {
  const DeclaredTable& table = DeclaredTable::of(*read.table);
  TimeBounds bounds;
  std::vector<std::string> terms;
  for (Expr condition : conditions) {
    if (const Term term = term_for(condition, columns)) terms.push_back(*term);
    bounds.narrow(table, condition, columns);
  }
  terms = concatenated(bounds.terms(), terms);

  const std::string indexes =
      join(table.indexes, " OR ", [](const std::string& name) { return "index=\"" + name + '"'; });
  std::string search = "search " + (table.indexes.size() > 1 ? "(" + indexes + ")" : indexes);
  if (!table.search.empty()) search += has_commands(table) ? " " + table.search : " (" + table.search + ")";
  if (!terms.empty()) search += (has_commands(table) ? " | search " : " ") + join(terms, " ");
  if (read.grouping != nullptr) return search + " | stats count";
  if (read.limit) search += fmt::format(" | head {}", *read.limit);
  return search + projection(wanted, columns);
}

}  // namespace tufa::splunk
