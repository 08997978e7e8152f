#include "server/catalog/builtins.h"

#include <absl/strings/str_split.h>

#include "core/error.h"
#include "core/lists.h"
#include "server/catalog/functions.h"
#include "sql/vocabulary.h"

namespace tufa {
namespace {

using enum TypeId;

constexpr std::array<std::string_view, 4> actions{"in", "out", "recv", "send"};

struct LackedType {
  uint32_t oid;
  std::string_view name;
  std::string_view sql_name = name;
};

// No value has one, but clients' queries name them.
constexpr auto lacked_types = std::to_array<LackedType>({{27, "tid"},         {29, "cid"},
                                                         {142, "xml"},        {194, "pg_node_tree"},
                                                         {600, "point"},      {601, "lseg"},
                                                         {602, "path"},       {603, "box"},
                                                         {604, "polygon"},    {628, "line"},
                                                         {650, "cidr"},       {718, "circle"},
                                                         {774, "macaddr8"},   {790, "money"},
                                                         {829, "macaddr"},    {869, "inet"},
                                                         {1033, "aclitem"},   {1266, "timetz", "time with time zone"},
                                                         {1560, "bit"},       {1562, "varbit", "bit varying"},
                                                         {1790, "refcursor"}, {2275, "cstring"},
                                                         {2279, "trigger"},   {2280, "language_handler"},
                                                         {2281, "internal"},  {3115, "fdw_handler"},
                                                         {3220, "pg_lsn"},    {3614, "tsvector"},
                                                         {3615, "tsquery"},   {3838, "event_trigger"}});

std::optional<std::string> name_of_routine(TypeId type, std::string_view action) {
  constexpr TypeSet with_underscore =
      datetime_types | numeric | TypeId::time | interval | uuid | json | jsonb | record | void_result;
  if (is_array(type)) return fmt::format("array_{}", action);
  if ((type == any || type == anyelement) && (action == "recv" || action == "send")) return std::nullopt;
  return fmt::format("{}{}{}", info(type).name, with_underscore.contains(type) || is_polymorphic(type) ? "_" : "",
                     action);
}

std::vector<Routine> list_routines() {
  std::vector<Routine> all;
  auto add = [&](const std::string& called, std::vector<TypeId> parameters, TypeId result, const Function* function) {
    all.push_back(
        {static_cast<Oid>(oids::first_routine + all.size()), called, std::move(parameters), result, function});
  };
  for (TypeId type : catalog_types()) {
    for (std::string_view action : actions) {
      const std::optional<std::string> called = name_of_routine(type, action);
      if (!called || std::ranges::count(all, *called, &Routine::name) > 0) continue;
      const TypeId own = is_array(type) ? anyarray : type;
      const TypeId other = action == "in" || action == "out" ? text : bytea;
      action == "in" || action == "recv" ? add(*called, {other}, own, nullptr) : add(*called, {own}, other, nullptr);
    }
  }
  const Functions& functions = functions_in_a_session();
  for (const std::string& called : functions.names()) {
    if (is_operator_name(called) || called != to_lower(called)) continue;
    for (const auto& [accepted, function] : functions.overloads(called)) {
      if (function != nullptr) add(called, accepted, function->result, function);
    }
  }
  return all;
}

std::string name_of_type(TypeId type) {
  return format_type(Oid{info(type).oid}, std::nullopt).value_or(std::string(info(type).name));
}

}  // namespace

const std::vector<TypeId>& catalog_types() {
  static const auto* const types = [] {
    auto* all = new std::vector{unknown, any, anyelement, anyarray};
    for (const TypeInfo& type : element_types()) {
      all->push_back(type.id);
      if (type.array_oid != 0) all->push_back(array_of(type.id));
    }
    std::ranges::sort(*all, {}, [](TypeId type) { return info(type).oid; });
    return all;
  }();
  return *types;
}

std::string interval_suffix(int32_t modifier) {
  using Field = IntervalQualifier::Field;
  constexpr std::array<std::pair<Field, std::string_view>, 6> fields{{{Field::year, "year"},
                                                                      {Field::month, "month"},
                                                                      {Field::day, "day"},
                                                                      {Field::hour, "hour"},
                                                                      {Field::minute, "minute"},
                                                                      {Field::second, "second"}}};
  const auto [mask, digits] = IntervalQualifier::from_modifier(modifier);
  std::vector<std::string_view> names;
  for (const auto& [field, spelt] : fields) {
    if (mask != IntervalQualifier::all_fields && (mask & field) != 0) names.push_back(spelt);
  }
  std::string suffix = names.empty() ? "" : fmt::format(" {}", names.front());
  if (names.size() > 1) suffix += fmt::format(" to {}", names.back());
  return digits == IntervalQualifier::any_precision ? suffix : fmt::format("{}({})", suffix, digits);
}

Oid find_type(std::string_view spelt) {
  constexpr std::string_view prefix = "pg_catalog.";
  std::string plain = to_lower(trim_space(spelt));
  if (plain.starts_with(prefix)) plain.erase(0, prefix.size());
  for (const LackedType& type : lacked_types) {
    if (plain == type.name || plain == type.sql_name) return Oid{type.oid};
  }
  for (TypeId type : {unknown, anyelement, anyarray}) {
    if (plain == info(type).name) return Oid{info(type).oid};
  }
  return Oid{info(parse_type(spelt).id).oid};
}

std::optional<std::string> format_type(Oid type, std::optional<int32_t> modifier) {
  for (const LackedType& lacked : lacked_types) {
    if (Oid{lacked.oid} == type) return std::string(lacked.sql_name);
  }
  const auto found =
      std::ranges::lower_bound(catalog_types(), type, {}, [](TypeId each) { return Oid{info(each).oid}; });
  if (found == catalog_types().end() || Oid{info(*found).oid} != type) return std::nullopt;
  const Type element(element_of(*found), modifier.value_or(-1));
  std::string spelt = element.to_string();
  if (element.id == any) spelt = R"("any")";
  if (element == Type(bpchar) && modifier) spelt = "bpchar";
  if (element.has_modifier() && element.id == interval) {
    spelt += interval_suffix(element.modifier);
  } else if (element.has_modifier() && info(element.id).category == TypeCategory::datetime) {
    spelt = info(element.id).sql_name;
    spelt.insert(std::min(spelt.find(' '), spelt.size()), fmt::format("({})", element.modifier));
  }
  return is_array(*found) ? spelt + "[]" : spelt;
}

TypeLayout::TypeLayout(TypeId type)
    : size(is_polymorphic(type) && type != anyarray ? int16_t{4} : info(type).size),
      is_by_value(size > 0 && size <= 8) {
  const TypeId element = element_of(type);
  const bool is_wide = info(element).size == 8 || element == interval || element == record || element == anyarray;
  alignment = is_wide ? 'd' : size == -1 || size == 4 ? 'i' : size == 2 ? 's' : 'c';
  storage = type == numeric ? 'm' : size == -1 && as_array(type) == type ? 'x' : 'p';
  collation = element == name                                  ? oids::c_collation
              : info(element).category == TypeCategory::string ? oids::default_collation
                                                               : Oid();
}

std::string Routine::arguments(std::string_view separator) const { return join(parameters, separator, name_of_type); }

const std::vector<Routine>& routines() {
  static const auto* const all = new std::vector(list_routines());
  return *all;
}

const Routine* find_routine(Oid oid) {
  const size_t position = static_cast<uint32_t>(oid) - oids::first_routine;
  return position < routines().size() ? &routines()[position] : nullptr;
}

const Routine& find_routine(const std::string& called, std::string_view arguments) {
  auto takes_those = [&](const Routine& routine) {
    const std::vector<std::string> types =
        absl::StrSplit(std::string(arguments), absl::ByAnyChar("(,)"), absl::SkipWhitespace());
    return std::ranges::equal(types, routine.parameters, {},
                              [](const std::string& type) { return parse_type(type).id; });
  };
  const Routine* found = nullptr;
  for (const Routine& routine : routines()) {
    // PostgreSQL's input functions take types that Tufa lacks, and their names alone are enough.
    if (routine.name != called || (!arguments.empty() && routine.function != nullptr && !takes_those(routine)))
      continue;
    if (found != nullptr) throw SqlError(sqlstate::ambiguous_function, R"(more than one function named "{}")", called);
    found = &routine;
  }
  if (found == nullptr)
    throw SqlError(sqlstate::undefined_function, R"(function "{}{}" does not exist)", called, arguments);
  return *found;
}

Oid routine_of_type(TypeId type, std::string_view action) {
  const std::optional<std::string> called = name_of_routine(type, action);
  return called ? std::ranges::find(routines(), *called, &Routine::name)->oid : Oid();
}

}  // namespace tufa
