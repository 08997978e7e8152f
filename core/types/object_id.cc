#include "core/types/object_id.h"

#include "core/big_endian.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"

namespace tufa {
namespace {

// PostgreSQL's keywords, but for those that can be any kind of name.
constexpr std::string_view keywords =
    " all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case"
    " cast char character check coalesce collate collation column concurrently constraint create cross"
    " current_catalog current_date current_role current_schema current_time current_timestamp current_user dec"
    " decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign freeze"
    " from full grant greatest group grouping having ilike in initially inner inout int integer intersect interval"
    " into is isnull join lateral leading least left like limit localtime localtimestamp national natural nchar none"
    " normalize not notnull null nullif numeric offset on only or order out outer overlaps overlay placing position"
    " precision primary real references returning right row select session_user setof similar smallint some"
    " substring symmetric table tablesample then time timestamp to trailing treat trim true union unique user using"
    " values varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest"
    " xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable ";

}  // namespace

// A negative number stands for the OID that has the same 32 bits.
Oid parse_oid(std::string_view text) {
  int64_t number = 0;
  try {
    number = parse_number<int64_t>(text);
  } catch (const SqlError& error) {
    if (error.state != sqlstate::numeric_out_of_range) throw invalid_input("oid", text);
    number = INT64_MAX;
  }
  if (number >= INT32_MIN && number <= UINT32_MAX) return static_cast<Oid>(number);
  throw SqlError(sqlstate::numeric_out_of_range, R"(value "{}" is out of range for type oid)", text);
}

std::string pack_object_name(TypeId kind, Oid oid, ObjectNames* names) {
  std::string packed(to_big_endian(oid).data(), sizeof oid);
  if (oid == Oid()) return packed + "-";
  std::optional<std::string> name = names != nullptr ? names->name_of(kind, oid) : std::nullopt;
  return packed + (name ? *name : std::to_string(static_cast<uint32_t>(oid)));
}

std::string parse_object_name(TypeId kind, std::string_view text, ObjectNames* names) {
  if (text == "-") return pack_object_name(kind, Oid(), names);
  if (!text.empty() && std::ranges::all_of(text, is_digit)) return pack_object_name(kind, parse_oid(text), names);
  if (names == nullptr) throw not_supported(fmt::format("outside a session, type {}", info(kind).name));
  return pack_object_name(kind, names->find(kind, text), names);
}

Oid oid_in(std::string_view packed) { return BigEndianReader(packed).read<Oid>(); }

std::string_view truncate_name(std::string_view text) {
  size_t length = info(TypeId::name).size - 1;
  if (text.size() <= length) return text;
  while (length > 0 && is_utf8_continuation(text[length])) --length;
  return text.substr(0, length);
}

std::string quote_name(std::string_view name) {
  const bool is_plain = !name.empty() && !is_digit(name[0]) &&
                        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos &&
                        keywords.find(fmt::format(" {} ", name)) == std::string_view::npos;
  return is_plain ? std::string(name) : enquote(name, '"');
}

}  // namespace tufa
