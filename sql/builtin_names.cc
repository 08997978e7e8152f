#include "sql/builtin_names.h"

#include <absl/strings/str_split.h>

#include <algorithm>

namespace tufa {
namespace {

// A name that ends in * stands for all that start so.
constexpr std::string_view functions = R"(
  ^ ~ ~* !~ !~* & | # << >> @ |/ ||/ -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ && ^@ <-> -|- ~<~ ~<=~ ~>~ ~>=~
  acos* age array_* ascii asin* atan* bit_* bool_and bool_or btrim cardinality cbrt chr clock_timestamp col_description
  concat concat_ws convert convert_from convert_to corr cos cosd cosh cot cotd covar_pop covar_samp cume_dist current_*
  date_bin date_part date_trunc decode degrees dense_rank div encode every exp extract factorial first_value format
  format_type gcd gen_random_uuid generate_series generate_subscripts get_bit get_byte has_* initcap is_normalized
  isfinite json_* jsonb_* justify_* lag last_value lcm lead left ln log log10 lpad ltrim make_* md5 min_scale mode
  normalize nth_value ntile num_nonnulls num_nulls obj_description overlaps overlay percent_rank percentile_* pg_* pi
  position pow power quote_* radians rank regexp_* regr_* repeat replace reverse right row_number row_to_json rpad rtrim
  scale set_bit set_byte set_config setseed sha224 sha256 sha384 sha512 sign sin sind sinh split_part sqrt starts_with
  statement_timestamp stddev* string_agg string_to_array string_to_table strpos tan tand tanh timeofday timezone to_*
  transaction_timestamp translate trim_array trim_scale ts_* unistr unnest var_pop var_samp variance version
  width_bucket xml* xpath*)";

constexpr std::string_view types = R"(
  bit box char cid cidr circle daterange datemultirange inet int2vector int4range int4multirange int8range
  int8multirange json jsonb jsonpath line lseg macaddr macaddr8 money name nummultirange numrange oid oidvector path
  pg_* point polygon record reg* tid time timetz tsmultirange tsquery tsrange tstzmultirange tstzrange tsvector unknown
  uuid varbit void xid xid8 xml _*)";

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
