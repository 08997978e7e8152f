#include "sql/scope.h"

#include "core/error.h"
#include "core/lists.h"

namespace tufa {

Scope Scope::of(Range range) {
  std::vector<Field> fields = range.fields;
  return {{std::move(range)}, std::move(fields)};
}

void Scope::add_ranges(const Scope& other) {
  for (const Range& added : other.ranges) {
    for (const Range& range : ranges) {
      bool told_apart = !range.source.empty() && !added.source.empty() && range.source != added.source;
      if (range.name == added.name && !told_apart) {
        throw SqlError(sqlstate::duplicate_alias, R"(table name "{}" specified more than once)", added.name);
      }
    }
  }
  append_all(ranges, other.ranges);
}

const Range* Scope::find_range(std::span<const Identifier> qualifiers) const {
  const Identifier& name = qualifiers.back();
  std::vector<std::string> names = map_to_vector(ranges, &Range::name);
  std::vector<size_t> found = name.find_in(names);
  if (qualifiers.size() > 1) {
    // Of three, the source is the first, or else the second and the first is the database.
    std::erase_if(found, [&](size_t i) {
      return std::ranges::all_of(qualifiers.first(qualifiers.size() - 1), [&](const Identifier& part) {
        return part.find_in({&ranges[i].source, 1}).empty();
      });
    });
  }
  if (found.size() > 1) throw SqlError(sqlstate::ambiguous_alias, R"(table reference "{}" is ambiguous)", name.text);
  return found.empty() ? nullptr : &ranges[found[0]];
}

const Field* Scope::find_field(std::span<const Identifier> dotted_name) const {
  const Identifier& name = dotted_name.back();
  const Range* range = dotted_name.size() > 1 ? find_range(dotted_name.first(dotted_name.size() - 1)) : nullptr;
  if (dotted_name.size() > 1 && range == nullptr) return nullptr;
  const std::vector<Field>& candidates = range == nullptr ? fields : range->fields;
  std::vector<size_t> found = find_fields(candidates, name);
  if (found.size() > 1) throw SqlError(sqlstate::ambiguous_column, R"(column reference "{}" is ambiguous)", name.text);
  if (found.empty()) {
    for (const Range& each : range != nullptr ? std::span(range, 1) : std::span(ranges)) {
      if (auto hidden = find_fields(each.hidden_fields, name); !hidden.empty()) return &each.hidden_fields[hidden[0]];
    }
  }
  if (found.empty() && range != nullptr) {
    throw SqlError(sqlstate::undefined_column, "column {}.{} does not exist", range->name, name.text)
        .with_hint(suggest(name.text, map_to_vector(candidates, &Field::name)));
  }
  return found.empty() ? nullptr : &candidates[found[0]];
}

SqlError Scope::no_such_range(const Identifier& name) const {
  return SqlError(sqlstate::undefined_table, R"(missing FROM-clause entry for table "{}")", name.text)
      .with_hint(suggest(name.text, map_to_vector(ranges, &Range::name)));
}

void rename_fields(std::span<Field> fields, const std::vector<std::string>& names, std::string_view owner) {
  if (names.size() > fields.size()) {
    throw SqlError(sqlstate::invalid_column_reference,
                   R"(table "{}" has {} columns available but {} columns specified)", owner, fields.size(),
                   names.size());
  }
  for (size_t i = 0; i < names.size(); ++i) fields[i].name = names[i];
}

std::vector<size_t> find_fields(std::span<const Field> fields, const Identifier& name) {
  return name.find_in(map_to_vector(fields, &Field::name));
}

}  // namespace tufa
