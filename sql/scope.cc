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

ColumnSet Scope::columns() const {
  ColumnSet all = columns_of(map_to_vector(fields, &Field::value));
  for (const Range& range : ranges) all |= columns_of(map_to_vector(range.fields, &Field::value));
  return all;
}

const Range& Scope::range(std::span<const Identifier> qualifiers) const {
  const Identifier& name = qualifiers.back();
  std::vector<std::string> names = map_to_vector(ranges, &Range::name);
  std::vector<size_t> found = name.find_in(names);
  if (qualifiers.size() > 1) {
    std::erase_if(found, [&](size_t i) { return qualifiers[0].find_in({&ranges[i].source, 1}).empty(); });
  }
  if (found.size() > 1) throw SqlError(sqlstate::ambiguous_alias, R"(table reference "{}" is ambiguous)", name.text);
  if (found.empty()) {
    throw SqlError(sqlstate::undefined_table, R"(missing FROM-clause entry for table "{}")", name.text)
        .with_hint(suggest(name.text, names));
  }
  return ranges[found[0]];
}

const Field& Scope::field(std::span<const Identifier> dotted_name) const {
  const Identifier& name = dotted_name.back();
  std::span qualifiers = dotted_name.first(dotted_name.size() - 1);
  const std::vector<Field>& candidates = qualifiers.empty() ? fields : range(qualifiers).fields;
  std::vector<size_t> found = find_fields(candidates, name);
  if (found.size() == 1) return candidates[found[0]];
  if (found.size() > 1) throw SqlError(sqlstate::ambiguous_column, R"(column reference "{}" is ambiguous)", name.text);
  if (qualifiers.empty() && contains(map_to_vector(ranges, &Range::name), name.text)) {
    throw not_supported("a whole row as a value");
  }
  std::string spelt = qualifiers.empty() ? '"' + name.text + '"' : qualifiers.back().text + "." + name.text;
  throw SqlError(sqlstate::undefined_column, "column {} does not exist", spelt)
      .with_hint(suggest(name.text, map_to_vector(candidates, &Field::name)));
}

std::vector<size_t> find_fields(std::span<const Field> fields, const Identifier& name) {
  return name.find_in(map_to_vector(fields, &Field::name));
}

}  // namespace tufa
