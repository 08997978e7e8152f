#include "core/lists.h"
#include "sql/expression_binder.h"

// Names of columns and of whole rows, in this query or one around it.

namespace tufa {
namespace {

using Fields = std::optional<std::vector<Field>>;

}  // namespace

Fields ExpressionBinder::look_outward(const Pick& pick, int location) {
  Fields found = pick(scope_);
  if (found && allowed_.aggregates) {
    for (ColumnId column : columns_of(map_to_vector(*found, &Field::value)).list())
      calls_->plain_references.emplace(column, location);
  }
  if (found || binding_.outer == nullptr) return found;
  found = binding_.outer->around().look_outward(pick, location);
  if (!found) return found;
  for (Field& field : *found) field.value = binding_.outer->capture(field.value);
  return found;
}

Expr ExpressionBinder::column(const PgQuery__ColumnRef& reference) {
  std::vector<Identifier> name = binding_.name_of(reference);
  if (name.size() < reference.n_fields) {
    if (std::optional<Expr> row = whole_row(name, reference.location)) return *row;
    throw scope_.no_such_range(name.back());
  }
  std::vector<std::string> passed_over;
  auto pick = [&](const Scope& scope) -> Fields {
    if (const Field* field = scope.find_field(name)) return std::vector{*field};
    append_all(passed_over, map_to_vector(scope.fields, &Field::name));
    return std::nullopt;
  };
  // The exact name at any level goes before one that differs by case.
  const bool is_quoted = std::exchange(name.back().quoted, name.back().quoted || name.size() == 1);
  Fields found = look_outward(pick, reference.location);
  name.back().quoted = is_quoted;
  if (!found) found = look_outward(pick, reference.location);
  if (found) return found->front().value;
  if (name.size() > 1) throw scope_.no_such_range(name[name.size() - 2]);
  if (std::optional<Expr> row = whole_row(name, reference.location)) return *row;
  throw SqlError(sqlstate::undefined_column, R"(column "{}" does not exist)", name[0].text)
      .with_hint(suggest(name[0].text, passed_over));
}

std::optional<Expr> ExpressionBinder::whole_row(std::span<const Identifier> name, int location) {
  Fields found = look_outward(
      [&](const Scope& scope) -> Fields {
        const Range* range = scope.find_range(name);
        if (range == nullptr) return std::nullopt;
        if (range->is_scalar) return range->fields;
        std::vector<Field> fields = range->fields;
        rename_fields(fields, range->stored_names, range->name);
        Expr row = b_.record(fields);
        if (range->presence)
          row =
              b_.special_form(ExprKind::case_when, row.type(), {b_.column(*range->presence), row, b_.null(row.type())});
        return std::vector{Field{range->name, row}};
      },
      location);
  return found ? std::optional(found->front().value) : std::nullopt;
}

std::vector<Field> ExpressionBinder::expand_star(const PgQuery__ColumnRef& reference) {
  const std::vector<Identifier> name = binding_.name_of(reference);
  Fields found = look_outward(
      [&](const Scope& scope) -> Fields {
        if (name.empty()) return scope.fields;
        const Range* range = scope.find_range(name);
        return range != nullptr ? Fields(range->fields) : std::nullopt;
      },
      reference.location);
  if (!found) throw scope_.no_such_range(name.back());
  return *found;
}

std::vector<Field> ExpressionBinder::bind_list(Nodes items) {
  std::vector<Field> fields;
  for (const Node* item : items) {
    const Nodes steps = item->node_case == PG_QUERY__NODE__NODE_A_INDIRECTION
                            ? Nodes(item->a_indirection->indirection, item->a_indirection->n_indirection)
                            : Nodes();
    if (item->node_case == PG_QUERY__NODE__NODE_COLUMN_REF &&
        ends_in_star({item->column_ref->fields, item->column_ref->n_fields})) {
      append_all(fields, located(location_of(*item), [&] { return expand_star(*item->column_ref); }));
    } else if (!steps.empty() && ends_in_star(steps)) {
      append_all(fields, fields_of(indirection(*item->a_indirection->arg, steps.first(steps.size() - 1))));
    } else {
      fields.push_back({"", bind(*item)});
    }
  }
  return fields;
}

}  // namespace tufa
