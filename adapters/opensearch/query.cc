#include "adapters/opensearch/query.h"

#include <absl/time/time.h>

#include "adapters/json_object.h"
#include "adapters/opensearch/field.h"
#include "conventions/constant_condition.h"

namespace tufa::opensearch {
namespace {

using Dsl = std::optional<std::string>;

// Well within what a server takes by default.
constexpr size_t most_clauses = 80;
constexpr size_t most_depth = 8;
constexpr size_t most_terms = 65'536;
constexpr size_t longest_bound = 200;
constexpr size_t longest_id = 512;

std::string combined(const std::string& how, const std::vector<std::string>& parts) {
  if (parts.size() == 1 && how != "must_not") return parts[0];
  if (parts.empty()) return object_of(how == "should" ? "match_none" : "match_all", "{}");
  return object_of("bool", object_of(how, list_of(parts)));
}

std::string on_field(const std::string& kind, const std::string& path, const std::string& argument) {
  return object_of(kind, object_of(path, argument));
}

std::string exists(const std::string& path) { return on_field("exists", "field", json_string(path)); }

std::string unless(const std::string& wanted, const std::string& unwanted) {
  return object_of("bool", object_of({{"filter", wanted}, {"must_not", unwanted}}));
}

std::string bound_name(const ConstantCondition& test) {
  return std::string(test.is_lower_bound() ? "gt" : "lt") + (test.comparison.ends_with('=') ? "e" : "");
}

/// Nothing if the field can hold no such value.
Dsl term_for(const Field& field, const Value& value) {
  if (field.type == TypeId::text) return json_string(value.get<Text>());
  if (field.type == TypeId::boolean) return value.get<bool>() ? "true" : "false";
  const int bits = field.mapped_type == "byte" ? 8 : 8 * info(field.type).size;
  const auto most = static_cast<int64_t>((uint64_t{1} << (bits - 1)) - 1);
  const std::optional<int64_t> number = whole_number_in(value, -most - 1, most);
  return number ? Dsl(std::to_string(*number)) : std::nullopt;
}

/// The next value on that side that the field can hold. To the index, -0 is less than 0.
Dsl float_bound(const Field& field, const Value& value, bool rounds_up) {
  const double wanted = value.type().id == TypeId::float4 ? value.get<float>() : value.get<double>();
  const double largest =
      field.type == TypeId::float4 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  if (std::isnan(wanted) || std::abs(wanted) > largest) return std::nullopt;
  double bound = field.type == TypeId::float4 ? static_cast<float>(wanted) : wanted;
  if (rounds_up ? bound < wanted : bound > wanted)
    bound =
        std::nextafter(static_cast<float>(bound), (rounds_up ? 1.0F : -1.0F) * std::numeric_limits<float>::infinity());
  return bound == 0 ? (rounds_up ? "-0.0" : "0.0") : fmt::format("{}", bound);
}

// Elasticsearch 7 takes no negative count of milliseconds.
Dsl date_bound(int64_t unix_millis) {
  constexpr int last_year = 9999;
  const absl::Time time = absl::FromUnixMillis(unix_millis);
  const absl::civil_year_t year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 1 || year > last_year) return std::nullopt;
  return json_string(absl::FormatTime("%E4Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone()));
}

// A date takes only gte and lt. For the other two a server rounds the bound, and before 1970 it does so wrongly.
bool add_bound(JsonFields& range, const Field& field, const ConstantCondition& test) {
  const Value& value = test.values[0];
  if (field.type == TypeId::timestamptz) {
    const std::optional<int64_t> millis = unix_millis_of(value, test.rounds_up());
    const Dsl bound = millis ? date_bound(*millis + (test.rounds_up() ? 0 : 1)) : std::nullopt;
    if (range.empty()) range.emplace_back("format", R"("strict_date_time")");
    if (bound) range.emplace_back(test.is_lower_bound() ? "gte" : "lt", *bound);
    return bound.has_value();
  }
  const Dsl bound =
      float_types.contains(field.type) ? float_bound(field, value, test.rounds_up()) : term_for(field, value);
  if (bound) range.emplace_back(bound_name(test), *bound);
  return bound && bound->size() <= longest_bound;
}

Dsl in_range(const Field& field, const std::vector<ConstantCondition>& bounds) {
  JsonFields range;
  for (const ConstantCondition& bound : bounds) {
    if (!add_bound(range, field, bound)) return std::nullopt;
  }
  return on_field("range", field.path, object_of(range));
}

// A document may have a number there. It is indexed as it was written, and read back in its shortest form.
bool is_indexed_as_read(std::string_view text, const Field::ExactText& exact) {
  const bool may_be_float = text.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
                            text.find_first_of(".eE") != std::string_view::npos && std::ranges::count(text, '.') <= 1 &&
                            is_digit(text.back());
  return text.size() <= exact.longest && !may_be_float;
}

/// What LIKE's pattern says that a text starts with, if it says no more.
std::optional<std::string> prefix_in(std::string_view pattern) {
  std::string prefix;
  for (size_t i = 0; i < pattern.size() && pattern[i] != '_'; ++i) {
    if (pattern[i] == '%') return i + 1 == pattern.size() && !prefix.empty() ? Dsl(prefix) : std::nullopt;
    if (pattern[i] == '\\' && ++i == pattern.size()) break;
    prefix += pattern[i];
  }
  return std::nullopt;
}

class QueryWriter {
 public:
  QueryWriter(const Columns& columns, bool is_loose) : columns_(columns), is_loose_(is_loose) {}

  Dsl all_of(const std::string& how, std::span<const Expr> conditions, size_t depth) {
    std::vector<std::string> parts;
    for (Expr condition : conditions) {
      Dsl part = depth <= most_depth ? write(condition, depth + 1) : std::nullopt;
      if (!part || ++clauses_ > most_clauses) return std::nullopt;
      parts.push_back(std::move(*part));
    }
    return combined(how, parts);
  }

 private:
  const Field& field_of(ColumnId column) const { return Field::of(*columns_[column].origin); }

  const Field* searchable(Expr subject) const {
    const std::optional<ColumnId> column = subject.as_column();
    return column && field_of(*column).is_searchable ? &field_of(*column) : nullptr;
  }

  Dsl write(Expr condition, size_t depth) {
    if (condition.as_constant() != nullptr) return combined(condition.is_boolean(true) ? "filter" : "should", {});
    if (condition.kind() == ExprKind::conjunction) return all_of("filter", condition.args(), depth);
    if (condition.kind() == ExprKind::disjunction) return all_of("should", condition.args(), depth);
    if (const std::optional<ConstantCondition> test = ConstantCondition::of(condition)) return compare(*test);
    if (condition.kind() != ExprKind::call || condition.args().empty()) return std::nullopt;
    if (condition.is_call_to(function_name::negation)) {
      const bool is_strict = condition[0].kind() == ExprKind::in_list || condition[0].is_call_to(function_name::like);
      return is_strict ? other_values(searchable(condition[0][0]), write(condition[0], depth)) : std::nullopt;
    }
    const Field* field = searchable(condition[0]);
    if (field == nullptr) return std::nullopt;
    if (condition.is_call_to(function_name::is_not_null)) return exists(field->path);
    if (condition.is_call_to(function_name::is_null)) return combined("must_not", {exists(field->path)});
    if (!condition.is_call_to(function_name::like) || condition[1].as_constant() == nullptr || condition[1].is_null())
      return std::nullopt;
    const std::optional<std::string> prefix = prefix_in(condition[1].as_constant()->get<Text>());
    return prefix && prefix->size() <= longest_bound ? Dsl(on_field("prefix", field->path, json_string(*prefix)))
                                                     : std::nullopt;
  }

  // By itself, must_not would also match where there is no value.
  static Dsl other_values(const Field* field, const Dsl& query) {
    if (field == nullptr || !field->is_searchable || !query) return std::nullopt;
    return unless(exists(field->path), *query);
  }

  Dsl compare(const ConstantCondition& test) {
    const Field& field = field_of(test.column);
    if (test.comparison == "=") return equal_to(field, test);
    if (test.comparison == "<>") return other_values(&field, equal_to(field, test));
    return field.is_searchable ? in_range(field, {test}) : std::nullopt;
  }

  Dsl equal_to(const Field& field, const ConstantCondition& test) {
    const bool is_id = field.origin == Field::Origin::id;
    if ((!field.is_searchable && !field.exact_text && !is_id) || test.values.size() > most_terms) return std::nullopt;
    const bool needs_ranges = field.type == TypeId::timestamptz || float_types.contains(field.type);
    std::vector<std::string> choices;
    for (const Value& value : test.values) {
      if (field.exact_text && !is_indexed_as_read(value.get<Text>(), *field.exact_text)) return std::nullopt;
      if (is_id && (value.get<Text>().empty() || value.get<Text>().size() > longest_id)) continue;
      const Dsl choice = needs_ranges ? in_range(field, {{test.column, ">=", {value}}, {test.column, "<=", {value}}})
                                      : term_for(field, value);
      if (needs_ranges && (!choice || ++clauses_ > most_clauses)) return std::nullopt;
      if (choice) choices.push_back(*choice);
    }
    if (needs_ranges || choices.empty()) return combined("should", choices);
    if (is_id) return on_field("ids", "values", list_of(choices));
    const std::string& path = field.exact_text ? field.exact_text->path : field.path;
    const std::string terms = on_field("terms", path, list_of(choices));
    return path == field.path ? terms : or_lacking(terms, field);
  }

  // Documents that are older than a sub-field are not in it.
  Dsl or_lacking(const std::string& terms, const Field& field) {
    if (!is_loose_ || (clauses_ += 2) > most_clauses) return std::nullopt;
    return combined("should", {terms, unless(exists(field.path), exists(field.exact_text->path))});
  }

  const Columns& columns_;
  const bool is_loose_;
  size_t clauses_ = 0;
};

}  // namespace

std::optional<std::string> write_query(std::span<const Expr> conditions, const Columns& columns) {
  return QueryWriter(columns, false).all_of("filter", conditions, 0);
}

std::optional<std::string> write_loose_query(std::span<const Expr> conditions, const Columns& columns) {
  return QueryWriter(columns, true).all_of("filter", conditions, 0);
}

}  // namespace tufa::opensearch
