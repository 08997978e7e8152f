#include "sql/builtin_names.h"

#include <absl/strings/str_split.h>

#include <algorithm>

namespace tufa {
namespace {

// A name that ends in * stands for all that start so.
constexpr std::string_view functions = R"(
  @? @@ <-> -|- ~<~ ~<=~ ~>~ ~>=~ *= *<> *< *<= *> *>= &< &> <<= >>=
  abbrev area array_to_tsvector box broadcast center circle convert currval enum_* has_* host inet_* int4range int8range
  isempty json_populate_record* json_to_record* jsonb_path_* jsonb_populate_record* jsonb_to_record* lastval masklen
  netmask network nextval numrange pg_* plainto_tsquery point polygon range_* setseed setval timeofday to_ascii to_reg*
  to_tsquery to_tsvector ts_* tsrange tstzrange daterange txid_* unistr websearch_to_tsquery xml* xpath*)";

constexpr std::string_view types = R"(
  aclitem bit box cid cidr circle daterange datemultirange inet int4range int4multirange int8range int8multirange
  jsonpath line lseg macaddr macaddr8 money nummultirange numrange path pg_* point polygon reg* tid timetz tsmultirange
  tsquery tsrange tstzmultirange tstzrange tsvector unknown varbit xid8 xml _*)";

bool is_listed(std::string_view list, std::string_view name) {
  std::vector<std::string> entries = absl::StrSplit(std::string(list), absl::ByAnyChar(" \n"), absl::SkipEmpty());
  return std::ranges::any_of(entries, [&](std::string_view entry) {
    return entry == name || (entry.ends_with('*') && name.starts_with(entry.substr(0, entry.size() - 1)));
  });
}

}  // namespace

bool postgres_has_function_or_operator(std::string_view name) { return is_listed(functions, name); }

bool postgres_has_type(std::string_view name) { return is_listed(types, name); }

}  // namespace tufa
