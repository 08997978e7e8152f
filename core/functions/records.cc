#include "core/error.h"
#include "core/functions/strict.h"

// Records, and the checks that subqueries and limits make on rows.

namespace tufa {

void add_records(Functions& functions) {
  using enum TypeId;
  functions.total(function_name::row, [](const TextArray& names, const Rest<any>& values) {
    Record made;
    for (size_t i = 0; i < values.size(); ++i) made.fields.push_back({names.items[i].bytes, values[i]});
    return made;
  });
  functions.total(function_name::row, [](const TextArray& /*names*/) { return Record(); });
  functions.total(function_name::field, [](const Record& whole, int32_t position, const Datum& /*sample*/) {
    return whole.fields.at(position).value;
  });
  functions.total(function_name::null_fields, [](const std::optional<Record>& whole, bool wanted) {
    return whole ? std::ranges::all_of(whole->fields,
                                       [&](const Record::Field& field) { return field.value.is_null == wanted; })
                 : wanted;
  });

  functions.strict(function_name::only_value, [](const Datum& value, int64_t rows) {
    if (rows <= 1) return value;
    throw SqlError(sqlstate::cardinality_violation, "more than one row returned by a subquery used as an expression");
  });
  functions.strict(function_name::row_count, [](int64_t count, Text clause) {
    if (count >= 0) return count;
    throw SqlError(clause == "OFFSET" ? sqlstate::invalid_offset : sqlstate::invalid_limit, "{} must not be negative",
                   clause);
  });
}

}  // namespace tufa
