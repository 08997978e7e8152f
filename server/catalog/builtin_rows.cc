#include "server/catalog/builtins.h"
#include "server/catalog/fillers.h"

// The tables that are the same for everyone.

namespace tufa {
namespace {

using enum TypeId;

struct AccessMethod {
  std::string_view name;
  uint32_t oid;
};

// PostgreSQL's, then MySQL's, and one for any other.
constexpr auto access_methods = std::to_array<AccessMethod>({{"heap", 2},
                                                             {"btree", 403},
                                                             {"hash", 405},
                                                             {"gist", 783},
                                                             {"gin", 2742},
                                                             {"brin", 3580},
                                                             {"spgist", 4000},
                                                             {"fulltext", 9001},
                                                             {"spatial", 9002},
                                                             {"other", 9003}});

bool is_pseudo(TypeId type) {
  return is_polymorphic(type) || type == unknown || type == void_result || element_of(type) == record;
}

char category_of(TypeId type) {
  if (type == unknown) return 'X';
  if (type == internal_char) return 'Z';
  return is_pseudo(type) ? 'P' : std::string_view("XBNSDTAU").at(static_cast<size_t>(info(type).category));
}

void pg_type(SystemCatalog& /*catalog*/, RowSink& out) {
  for (TypeId type : catalog_types()) {
    const TypeInfo& about = info(type);
    const TypeLayout layout(type);
    const TypeId element = type == name ? internal_char : element_of(as_array(type));
    out.add({{"oid", about.oid},
             {"typname", about.name},
             {"typnamespace", oids::catalog_schema},
             {"typowner", oids::user},
             {"typlen", layout.size},
             {"typbyval", layout.is_by_value},
             {"typtype", is_pseudo(type) ? 'p' : 'b'},
             {"typcategory", category_of(type)},
             {"typispreferred", about.preferred},
             {"typisdefined", true},
             {"typdelim", ','},
             {"typelem", element == type ? 0 : info(element).oid},
             {"typarray", about.array_oid},
             {"typinput", routine_of_type(type, "in")},
             {"typoutput", routine_of_type(type, "out")},
             {"typreceive", routine_of_type(type, "recv")},
             {"typsend", routine_of_type(type, "send")},
             {"typalign", layout.alignment},
             {"typstorage", layout.storage},
             {"typtypmod", -1},
             {"typcollation", layout.collation}});
  }
  // No value has it, but tools that read all types look for it.
  out.add({{"oid", oids::internal_type},
           {"typname", "internal"},
           {"typnamespace", oids::catalog_schema},
           {"typowner", oids::user},
           {"typlen", 8},
           {"typbyval", true},
           {"typtype", 'p'},
           {"typcategory", 'P'},
           {"typisdefined", true},
           {"typdelim", ','},
           {"typalign", 'd'},
           {"typstorage", 'p'},
           {"typtypmod", -1}});
}

void pg_operator(SystemCatalog& /*catalog*/, RowSink& out) {
  const Functions& functions = Functions::builtin();
  uint32_t next_oid = oids::first_operator;
  for (const std::string& symbol : functions.names()) {
    if (!is_operator_name(symbol) || symbol.find(' ') != std::string::npos) continue;  // Not "= ANY".
    for (const auto& [accepted, function] : functions.overloads(symbol)) {
      if (function == nullptr) continue;
      const bool is_prefix = accepted.size() == 1;
      out.add({{"oid", next_oid++},
               {"oprname", symbol},
               {"oprnamespace", oids::catalog_schema},
               {"oprowner", oids::user},
               {"oprkind", is_prefix ? 'l' : 'b'},
               {"oprleft", is_prefix ? 0 : info(accepted.front()).oid},
               {"oprright", info(accepted.back()).oid},
               {"oprresult", info(function->result).oid}});
    }
  }
}

void pg_proc(SystemCatalog& /*catalog*/, RowSink& out) {
  const Function plain{.kernel = [](const Invocation& call) { return call.args[0]; }};
  for (const Routine& routine : routines()) {
    const Function& function = routine.function != nullptr ? *routine.function : plain;
    out.add({{"oid", routine.oid},
             {"proname", routine.name},
             {"pronamespace", oids::catalog_schema},
             {"proowner", oids::user},
             {"prolang", oids::internal_language},
             {"procost", 1},
             {"prokind", function.is_aggregate() ? 'a'
                         : function.is_window()  ? 'w'
                                                 : 'f'},
             {"proisstrict", function.strict},
             {"proretset", function.returns_set()},
             {"provolatile", function.is_volatile ? 'v' : 's'},
             {"proparallel", 'u'},
             {"pronargs", routine.parameters.size()},
             {"pronargdefaults", function.defaults.size()},
             {"prorettype", info(routine.result).oid},
             {"proargtypes", join(routine.parameters, " ", [](TypeId type) { return std::to_string(info(type).oid); })},
             {"prosrc", routine.name}});
  }
}

void pg_am(SystemCatalog& /*catalog*/, RowSink& out) {
  for (const AccessMethod& method : access_methods)
    out.add({{"oid", method.oid}, {"amname", method.name}, {"amtype", Oid{method.oid} == oids::heap ? 't' : 'i'}});
}

// One for all index columns, so that a query which joins to it does not lose them.
void pg_opclass(SystemCatalog& /*catalog*/, RowSink& out) {
  out.add({{"oid", oids::default_operator_class},
           {"opcmethod", access_method("btree")},
           {"opcname", "default_ops"},
           {"opcnamespace", oids::catalog_schema},
           {"opcowner", oids::user},
           {"opcdefault", true}});
}

void pg_collation(SystemCatalog& /*catalog*/, RowSink& out) {
  for (const auto& [oid, called] :
       {std::pair(oids::default_collation, "default"), {oids::c_collation, "C"}, {Oid{951}, "POSIX"}}) {
    const std::optional<std::string_view> locale =
        oid == oids::default_collation ? std::nullopt : std::optional(called);
    out.add({{"oid", oid},
             {"collname", called},
             {"collnamespace", oids::catalog_schema},
             {"collowner", oids::user},
             {"collprovider", locale ? 'c' : 'd'},
             {"collisdeterministic", true},
             {"collencoding", -1},
             {"collcollate", locale},
             {"collctype", locale}});
  }
}

void pg_language(SystemCatalog& /*catalog*/, RowSink& out) {
  out.add({{"oid", oids::internal_language}, {"lanname", "internal"}, {"lanowner", oids::user}});
}

void pg_tablespace(SystemCatalog& /*catalog*/, RowSink& out) {
  out.add({{"oid", oids::default_tablespace}, {"spcname", "pg_default"}, {"spcowner", oids::user}});
}

// Summer time is the greater of the offsets of the year to come.
void pg_timezone_names(SystemCatalog& catalog, RowSink& out) {
  const TimestampTz now = catalog.session().transaction_start;
  for (const std::string& called : TimeZone::known_names()) {
    const std::optional<TimeZone> zone = TimeZone::named(called);
    if (!zone) continue;
    const int offset = zone->offset_at(now);
    auto is_less_in = [&](int64_t days) {
      return zone->offset_at(TimestampTz{ticks(now) + days * micros_per_day}) < offset;
    };
    out.add({{"name", called},
             {"abbrev", zone->abbreviation_at(now)},
             {"utc_offset", fmt::format("{} seconds", offset)},
             {"is_dst", std::ranges::any_of(std::array{91, 182, 273}, is_less_in)}});
  }
}

constexpr auto fillers = std::to_array<Filler>({
    {"pg_am", pg_am},
    {"pg_collation", pg_collation},
    {"pg_language", pg_language},
    {"pg_opclass", pg_opclass},
    {"pg_operator", pg_operator},
    {"pg_proc", pg_proc},
    {"pg_tablespace", pg_tablespace},
    {"pg_timezone_names", pg_timezone_names},
    {"pg_type", pg_type},
});

}  // namespace

Oid access_method(std::string_view method) {
  return Oid{std::ranges::find(access_methods.begin() + 1, access_methods.end() - 1, method, &AccessMethod::name)->oid};
}

Fillers builtin_fillers() { return fillers; }

}  // namespace tufa
