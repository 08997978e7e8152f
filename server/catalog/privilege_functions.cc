#include <absl/strings/str_split.h>

#include "core/functions/strict.h"
#include "core/lists.h"
#include "server/catalog/builtins.h"
#include "server/catalog/functions.h"
#include "server/catalog/system_catalog.h"

// has_table_privilege and its kin. A user may read all that the catalog shows them, and do no more.

namespace tufa {
namespace {

using enum TypeId;

struct Guarded {
  std::string_view function;
  TypeId kind;  // How it is looked up, or unknown for a thing that is taken to exist.
  std::string_view granted;
  std::string_view others;
  bool takes_column = false;
};

constexpr auto guarded = std::to_array<Guarded>({
    {"has_any_column_privilege", regclass, "select", "insert,update,references"},
    {"has_column_privilege", regclass, "select", "insert,update,references", true},
    {"has_database_privilege", unknown, "connect", "create,temp,temporary"},
    {"has_function_privilege", regprocedure, "execute", ""},
    {"has_language_privilege", unknown, "", "usage"},
    {"has_schema_privilege", regnamespace, "usage", "create"},
    {"has_sequence_privilege", regclass, "", "select,update,usage"},
    {"has_server_privilege", unknown, "", "usage"},
    {"has_table_privilege", regclass, "select", "insert,update,delete,truncate,references,trigger,rule"},
    {"has_tablespace_privilege", unknown, "", "create"},
    {"has_type_privilege", regtype, "usage", ""},
    {"pg_has_role", regrole, "member,usage", ""},
});

std::vector<std::string> words_in(std::string_view list) {
  return absl::StrSplit(std::string(list), ',', absl::SkipEmpty());
}

bool grants_any(const Guarded& thing, std::string_view wanted) {
  bool grants = false;
  const std::vector<std::string> items = absl::StrSplit(to_lower(wanted), ',');
  for (const std::string& item : items) {
    const std::string_view privilege = trim_space(item);
    const std::string_view plain =
        privilege.substr(0, std::min(privilege.find(" with grant option"), privilege.find(" with admin option")));
    if (!contains(words_in(thing.granted), plain) && !contains(words_in(thing.others), plain))
      throw SqlError(sqlstate::invalid_parameter_value, R"(unrecognized privilege type: "{}")", wanted);
    grants |= contains(words_in(thing.granted), privilege);
  }
  return grants;
}

/// By OID it may be missing. By name that is an error.
std::optional<Oid> find(SystemCatalog& catalog, TypeId kind, const Datum& given) {
  if (kind == unknown) return Oid();
  if (given.type != oid)
    return catalog.find(kind, kind == regnamespace || kind == regrole ? enquote(given.bytes, '"') : given.bytes);
  const bool exists = kind == regclass ? catalog.relation(given.as<Oid>()) != nullptr
                                       : catalog.name_of(kind, given.as<Oid>()).has_value();
  return exists ? std::optional(given.as<Oid>()) : std::nullopt;
}

bool has_column(const CatalogRelation& table, const Datum& column) {
  const std::vector<ListedColumn>& columns = table.listed->columns;
  if (column.type == int2) return column.as<int16_t>() > 0 && column.as<int16_t>() <= std::ssize(columns);
  if (std::ranges::count(columns, column.bytes, &ListedColumn::name) > 0) return true;
  throw SqlError(sqlstate::undefined_column, R"(column "{}" of relation "{}" does not exist)", column.bytes,
                 table.name);
}

/// The arguments are maybe a user, then the thing, maybe its column, and the privileges.
template <size_t which>
Column test_privilege(Call call) {
  const Guarded& thing = guarded[which];
  SystemCatalog& catalog = SystemCatalog::of(call);
  Vector out(boolean, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    const std::vector<Datum> all =
        map_to_vector(call.args, [&](const Column& column) { return Datum::at(column, row); });
    const std::span args = std::span(all).last(thing.takes_column ? 3 : 2);
    if (std::ranges::any_of(all, &Datum::is_null)) {
      out.append_null();
      continue;
    }
    if (all.size() > args.size() && all[0].type == name && all[0].bytes != "public") find(catalog, regrole, all[0]);
    const bool grants = grants_any(thing, args.back().bytes);
    const std::optional<Oid> found = find(catalog, thing.kind, args[0]);
    found && (!thing.takes_column || has_column(*catalog.relation(*found), args[1])) ? out.append(grants)
                                                                                     : out.append_null();
  }
  return Column(std::move(out));
}

void add_overloads(Functions& functions, const Guarded& thing, Kernel kernel) {
  using Types = std::vector<TypeId>;
  const TypeId by_name = thing.kind == regrole ? name : text;
  for (const Types& user : {Types{}, Types{name}, Types{oid}}) {
    for (TypeId object : {by_name, oid}) {
      for (const Types& rest :
           thing.takes_column ? std::vector<Types>{{text, text}, {int2, text}} : std::vector<Types>{{text}})
        functions.add({std::string(thing.function), concatenated(concatenated(user, {object}), rest), boolean, kernel});
    }
  }
}

}  // namespace

void add_privilege_functions(Functions& functions) {
  [&]<size_t... which>(std::index_sequence<which...>) {
    (add_overloads(functions, guarded[which], test_privilege<which>), ...);
  }
  (std::make_index_sequence<guarded.size()>());
}

}  // namespace tufa
