#include "core/lists.h"
#include "sql/binding.h"
#include "sql/builtin_names.h"

namespace tufa {
namespace {

constexpr int max_string_length = 10'485'760;
constexpr int max_numeric_precision = 1000;
constexpr int max_second_decimals = 6;

/// Those of information_schema.
struct Domain {
  std::string_view name;
  TypeId base;
};
constexpr auto domains = std::to_array<Domain>({{"cardinal_number", TypeId::int4},
                                                {"character_data", TypeId::varchar},
                                                {"sql_identifier", TypeId::name},
                                                {"time_stamp", TypeId::timestamptz},
                                                {"yes_or_no", TypeId::varchar}});

int modifier_of(const Node* node) {
  if (node->node_case != PG_QUERY__NODE__NODE_A_CONST || node->a_const->val_case != PG_QUERY__A__CONST__VAL_IVAL) {
    throw SqlError(sqlstate::syntax_error, "type modifiers must be integer constants");
  }
  return node->a_const->ival->ival;
}

int within(int value, int least, int most, std::string_view what) {
  if (value >= least && value <= most) return value;
  throw SqlError(sqlstate::invalid_parameter_value, "{} {} must be between {} and {}", what, value, least, most);
}

int second_decimals(int digits) {
  return within(std::min(digits, max_second_decimals), 0, max_second_decimals, "precision");
}

Type with_modifiers(TypeId id, const std::vector<int>& given) {
  if (given.empty()) return id;
  if (given.size() > (id == TypeId::numeric || id == TypeId::interval ? 2 : 1)) {
    throw SqlError(sqlstate::invalid_parameter_value, "invalid type modifier");
  }
  switch (id) {
    case TypeId::numeric:
      return Type::numeric(
          within(given[0], 1, max_numeric_precision, "NUMERIC precision"),
          within(given.size() > 1 ? given[1] : 0, -max_numeric_precision, max_numeric_precision, "NUMERIC scale"));
    case TypeId::varchar: return Type::varchar(within(given[0], 1, max_string_length, "length"));
    case TypeId::bpchar: return Type::bpchar(within(given[0], 1, max_string_length, "length"));
    case TypeId::time:
    case TypeId::timestamp:
    case TypeId::timestamptz: return {id, second_decimals(given[0])};
    case TypeId::interval: {
      IntervalQualifier qualifier{.fields = within(given[0], 1, IntervalQualifier::all_fields, "interval field mask")};
      if (given.size() > 1) qualifier.precision = second_decimals(given[1]);
      return {id, qualifier.modifier()};
    }
    default: throw SqlError(sqlstate::syntax_error, R"(type modifier is not allowed for type "{}")", info(id).name);
  }
}

}  // namespace

Type bind_type(const PgQuery__TypeName& name) {
  return located(name.location, [&] {
    std::string text = builtin_name({name.names, name.n_names});
    std::optional<TypeId> id = type_named(text);
    if (const auto* domain = std::ranges::find(domains, text, &Domain::name); domain != domains.end())
      id = domain->base;
    if (id == TypeId::geometry && name.n_typmods > 0)
      throw not_supported("a modifier of type geometry").with_hint("ST_SetSRID gives a geometry an SRID.");
    if (id) {
      const Type type = with_modifiers(*id, map_to_vector(Nodes(name.typmods, name.n_typmods), modifier_of));
      return name.n_array_bounds > 0 ? type.array() : type;
    }
    if (postgres_has_type(text)) throw not_supported("type " + text);
    throw SqlError(sqlstate::undefined_object, R"(type "{}" does not exist)", text);
  });
}

}  // namespace tufa
