#include "core/functions/strict.h"
#include "core/lists.h"
#include "server/catalog/builtins.h"
#include "server/catalog/definition_text.h"
#include "server/catalog/fillers.h"
#include "server/catalog/functions.h"
#include "server/catalog/type_measures.h"
#include "sql/vocabulary.h"

// Functions that tell of tables, types and other things in the catalog. An OID that is not known gives NULL.

namespace tufa {
namespace {

using enum TypeId;
using MaybeText = std::optional<std::string>;
using Regclass = TypedString<regclass>;

/// What `tell` says of the thing, if there is one.
template <class Thing, class Tell>
auto about(const Thing* thing, Tell tell) -> decltype(std::optional(tell(*thing))) {
  if (thing == nullptr) return std::nullopt;
  return tell(*thing);
}

template <class Tell>
auto about(Call call, Oid relation, Tell tell) {
  return about(SystemCatalog::of(call).relation(relation), tell);
}

MaybeText as_comment(const std::string& comment) {
  return comment.empty() ? MaybeText() : is_valid_text(comment) ? comment : printable(comment);
}

void add_definitions(Functions& functions) {
  static constexpr auto index_text = [](Call call, Oid id, int32_t column, bool is_pretty) {
    return about(call, id, [&](const CatalogRelation& index) -> MaybeText {
      if (index.kind() != 'i') return std::nullopt;
      if (column == 0) return index_definition(SystemCatalog::of(call), index, is_pretty);
      return column > 0 && column <= std::ssize(index.keys) ? key_definition(index, column - 1) : "";
    });
  };
  functions.total("pg_get_indexdef", index_text);
  functions.total("pg_get_indexdef", [](Call call, Oid id) { return index_text(call, id, 0, false); });
  const std::vector<Function::Optional> not_pretty{{"pretty", "false"}};
  functions
      .total("pg_get_constraintdef",
             [](Call call, Oid id, bool /*is_pretty*/) {
               SystemCatalog& catalog = SystemCatalog::of(call);
               return about(catalog.constraint(id),
                            [&](const CatalogConstraint& each) { return constraint_definition(catalog, each); });
             })
      .with_defaults(not_pretty);
  static constexpr auto view_text = [](Call call, Oid id, bool /*is_pretty*/) {
    return about(call, id, [&](const CatalogRelation& view) { return SystemCatalog::of(call).view_definition(view); });
  };
  functions.total("pg_get_viewdef", view_text).with_defaults(not_pretty);
  functions.total("pg_get_viewdef", [](Call call, Oid id, int32_t /*width*/) { return view_text(call, id, true); });
  functions
      .strict("pg_get_viewdef",
              [](Call call, Text view, bool is_pretty) {
                return view_text(call, SystemCatalog::of(call).find(regclass, view), is_pretty);
              })
      .with_defaults(not_pretty);
  functions.total("pg_get_expr", [](Text printed, Oid /*table*/, bool /*is_pretty*/) { return printed; })
      .with_defaults(not_pretty);

  functions.total("pg_get_function_arguments", [](Oid id) {
    return about(find_routine(id), [](const Routine& each) { return each.arguments(", "); });
  });
  functions.alias("pg_get_function_identity_arguments", "pg_get_function_arguments");
  functions.total("pg_get_function_result", [](Oid id) {
    return about(find_routine(id), [](const Routine& each) {
      const bool is_set = each.function != nullptr && each.function->returns_set();
      return (is_set ? "SETOF " : "") + format_type(Oid{info(each.result).oid}, std::nullopt).value_or("");
    });
  });
}

void add_comments(Functions& functions) {
  functions
      .total("obj_description",
             [](Call call, Oid id, Name catalog) {
               return catalog != "pg_class"
                          ? MaybeText()
                          : about(call, id, [](const CatalogRelation& each) { return as_comment(each.comment()); });
             })
      .with_defaults({{"catalog", "pg_class"}});
  functions.total("col_description", [](Call call, Oid id, int32_t number) {
    return about(call, id, [&](const CatalogRelation& table) {
      const bool has_column = table.kind() != 'i' && number > 0 && number <= std::ssize(table.listed->columns);
      return number == 0  ? as_comment(table.comment())
             : has_column ? as_comment(table.listed->columns[number - 1].comment)
                          : MaybeText();
    });
  });
}

template <TypeId kind>
constexpr auto find_if_there = [](Call call, Text spelt) -> std::optional<TypedString<kind, std::string>> {
  try {
    return TypedString<kind, std::string>(
        pack_object_name(kind, SystemCatalog::of(call).find(kind, spelt), call.environment.occasion().objects));
  } catch (const SqlError& error) {
    constexpr std::array missing{sqlstate::undefined_table, sqlstate::undefined_schema, sqlstate::undefined_object,
                                 sqlstate::undefined_function, sqlstate::ambiguous_function};
    if (contains(missing, error.state) || (kind == regtype && error.state == sqlstate::feature_not_supported))
      return std::nullopt;
    throw;
  }
};

template <TypeId... kinds>
void add_lookups(Functions& functions) {
  (functions.strict(fmt::format("to_{}", info(kinds).name), find_if_there<kinds>), ...);
}

void add_visibility(Functions& functions) {
  static constexpr auto if_there = [](bool is_there) { return is_there ? std::optional(true) : std::nullopt; };
  functions.total("pg_table_is_visible", [](Call call, Oid id) {
    return about(call, id, [&](const CatalogRelation& each) { return SystemCatalog::of(call).is_visible(each); });
  });
  functions.total("pg_type_is_visible", [](Oid id) { return if_there(format_type(id, std::nullopt).has_value()); });
  functions.total("pg_function_is_visible", [](Oid id) { return if_there(find_routine(id) != nullptr); });
  functions.total("pg_collation_is_visible", [](Oid id) { return if_there(id != Oid()); });
  functions.alias("pg_opclass_is_visible", "pg_collation_is_visible");
}

void add_index_properties(Functions& functions) {
  functions.total("pg_indexam_has_property", [](Oid method, Text property) -> std::optional<bool> {
    const bool is_btree = method == access_method("btree");
    if (property == "can_multi_col") return method != access_method("hash");
    return contains(std::array<Text, 4>{"can_order", "can_unique", "can_exclude", "can_include"}, property)
               ? std::optional(is_btree)
               : std::nullopt;
  });
  functions.total("pg_index_column_has_property", [](Call call, Regclass id, int32_t number, Text property) {
    return about(call, oid_in(id), [&](const CatalogRelation& index) -> std::optional<bool> {
      if (index.kind() != 'i' || number < 1 || number > std::ssize(index.keys)) return std::nullopt;
      const bool is_ordered = index.index->method == "btree";
      const bool descends = index.index->keys[number - 1].descending;
      if (property == "asc" || property == "nulls_last") return is_ordered && !descends;
      if (property == "desc" || property == "nulls_first") return is_ordered && descends;
      return property == "orderable" ? std::optional(is_ordered) : std::nullopt;
    });
  });
}

std::string pretty_size(int64_t bytes) {
  if (bytes > -10'240 && bytes < 10'240) return fmt::format("{} bytes", bytes);
  int64_t halves = bytes / 512;
  for (std::string_view unit : {"kB", "MB", "GB", "TB"}) {
    if (std::abs(halves) < 20'479) return fmt::format("{} {}", (halves + (halves < 0 ? -1 : 1)) / 2, unit);
    halves /= 1024;
  }
  return fmt::format("{} PB", (halves + (halves < 0 ? -1 : 1)) / 2);
}

// These are the sources' estimates, and count no indexes.
void add_sizes(Functions& functions) {
  static constexpr auto size = [](Call call, Regclass table) {
    return about(call, oid_in(table),
                 [](const CatalogRelation& each) { return each.kind() == 'r' ? each.listed->bytes : 0; });
  };
  functions.total("pg_table_size", size);
  functions.alias("pg_total_relation_size", "pg_table_size");
  functions.total("pg_relation_size", [](Call call, Regclass table, Text /*fork*/) { return size(call, table); })
      .with_defaults({{"fork", "main"}});
  functions.total("pg_indexes_size", [](Call call, Regclass table) {
    return about(call, oid_in(table), [](const CatalogRelation&) { return int64_t{0}; });
  });
  static constexpr auto size_of_all = [](Call call) {
    int64_t bytes = 0;
    for (const Schema* schema : SystemCatalog::of(call).schemas()) {
      for (const ListedTable& table : *schema->listing()) bytes += table.bytes;
    }
    return bytes;
  };
  functions.total("pg_database_size", [](Call call, Oid /*database*/) { return size_of_all(call); });
  functions.total("pg_database_size", [](Call call, Name /*database*/) { return size_of_all(call); });
  functions.total("pg_size_pretty", [](int64_t bytes) { return pretty_size(bytes); });
  functions.strict("pg_size_pretty", [](const Numeric& bytes) {
    const std::optional<int64_t> whole = bytes.to_int64();
    if (!whole) throw_out_of_range("bigint");
    return pretty_size(*whole);
  });
}

template <std::optional<int32_t> TypeMeasures::*measure>
constexpr auto measure_type = [](Oid type, int32_t modifier) {
  return TypeMeasures({type_with_oid(static_cast<uint32_t>(type)).value_or(unknown), modifier}).*measure;
};

template <TypeId result>
auto field_named(const Record& row, std::string_view called) {
  const auto found = std::ranges::find(row.fields, called, &Record::Field::name);
  if (found != row.fields.end() && found->value.type == result) return found->value;
  throw SqlError(sqlstate::datatype_mismatch, "the first argument must be a row of pg_attribute");
}

void add_type_functions(Functions& functions) {
  functions.total("format_type", [](Oid type, std::optional<int32_t> modifier) {
    return type == Oid() ? "-" : format_type(type, modifier).value_or("???");
  });
  functions.total("oidvectortypes", [](const ArrayOf<oid>& types) {
    return join(types.items, ", ", [](const Datum& type) {
      return type.is_null ? "-" : format_type(type.as<Oid>(), std::nullopt).value_or("???");
    });
  });
  functions.total("_pg_char_max_length", measure_type<&TypeMeasures::characters>);
  functions.total("_pg_char_octet_length", measure_type<&TypeMeasures::bytes>);
  functions.total("_pg_numeric_precision", measure_type<&TypeMeasures::precision>);
  functions.total("_pg_numeric_precision_radix", measure_type<&TypeMeasures::radix>);
  functions.total("_pg_numeric_scale", measure_type<&TypeMeasures::scale>);
  functions.total("_pg_datetime_precision", measure_type<&TypeMeasures::second_decimals>);
  // They would look through a domain, but there are none.
  functions.strict("_pg_truetypid", [](const Record& column, const Record& /*type*/) {
    const Datum type = field_named<oid>(column, "atttypid");
    return type.is_null ? std::nullopt : std::optional(type.as<Oid>());
  });
  functions.strict("_pg_truetypmod", [](const Record& column, const Record& /*type*/) {
    const Datum modifier = field_named<int4>(column, "atttypmod");
    return modifier.is_null ? std::nullopt : std::optional(modifier.as<int32_t>());
  });
  functions
      .total("_pg_expandarray",
             [](const ArrayValue& array) {
               int32_t number = 0;
               return Set<Record>(map_to_vector(array.items, [&](const Datum& item) {
                 return Record{{{"x", item}, {"n", Datum::of(++number)}}};
               }));
             })
      .fields = {{"x", anyelement}, {"n", int4}};
}

Record describe_keyword(const Keyword& keyword) {
  constexpr std::string_view needing_as =
      " array as char character create day except fetch filter for from grant group having hour intersect into isnull"
      " limit minute month notnull offset on order over overlaps precision returning second to union varying where"
      " window with within without year ";
  const bool is_bare = needing_as.find(fmt::format(" {} ", keyword.word)) == std::string_view::npos;
  const Text category = keyword.category == 'U'   ? "unreserved"
                        : keyword.category == 'C' ? "unreserved (cannot be function or type name)"
                        : keyword.category == 'T' ? "reserved (can be function or type name)"
                                                  : "reserved";
  return {{{"word", Datum::of(keyword.word)},
           {"catcode", Datum::of(Text(&keyword.category, 1), internal_char)},
           {"barelabel", Datum::of(is_bare)},
           {"catdesc", Datum::of(category)},
           {"baredesc", Datum::of(Text(is_bare ? "can be bare label" : "requires AS"))}}};
}

void add_words(Functions& functions) {
  functions.total("pg_get_keywords", [] { return Set<Record>(map_to_vector(keywords(), describe_keyword)); }).fields = {
      {"word", text}, {"catcode", internal_char}, {"barelabel", boolean}, {"catdesc", text}, {"baredesc", text}};
  functions
      .strict("parse_ident",
              [](Text spelt, bool is_strict) {
                const auto parts = split_names(is_strict ? spelt : spelt.substr(0, spelt.find('(')), '.');
                auto is_valid = [](const Identifier& part) {
                  auto is_of_a_name = [](char c) {
                    return is_letter(c) || is_digit(c) || c == '_' || c == '$' || !is_ascii({&c, 1});
                  };
                  return !part.text.empty() &&
                         (part.quoted || (!is_digit(part.text[0]) && std::ranges::all_of(part.text, is_of_a_name)));
                };
                if (!parts || !std::ranges::all_of(*parts, is_valid))
                  throw SqlError(sqlstate::invalid_parameter_value, R"(string is not a valid identifier: "{}")", spelt);
                return TextArray{ArrayValue::of(
                    text, map_to_vector(*parts, [](const Identifier& part) { return Datum::of(part.text); }))};
              })
      .with_defaults({{"strict", "true"}});
}

}  // namespace

void add_object_functions(Functions& functions) {
  add_definitions(functions);
  add_comments(functions);
  add_lookups<regclass, regnamespace, regproc, regprocedure, regrole, regtype>(functions);
  add_visibility(functions);
  add_index_properties(functions);
  add_sizes(functions);
  add_type_functions(functions);
  add_words(functions);
  functions.total("pg_tablespace_location", [](Oid /*tablespace*/) { return Text(); });
  functions.total("pg_relation_is_publishable", [](Regclass /*table*/) { return false; });
  functions.total("pg_relation_is_updatable", [](Regclass /*table*/, bool /*with_triggers*/) { return 0; });
  functions.total("pg_column_is_updatable",
                  [](Regclass /*table*/, int16_t /*column*/, bool /*with_triggers*/) { return false; });
  functions.total("row_security_active", [](Regclass /*table*/) { return false; });
  // To a tool that reads only what has changed since it last looked, every row is new.
  functions.total("age", [](Xid /*transaction*/) { return 0; });
}

}  // namespace tufa
