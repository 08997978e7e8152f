#include "optimizer/views/cover.h"

#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/views/roll_up.h"

namespace tufa {
namespace {

/// The filters, joins and grouping that make a question's rows of a view's.
class Compensation {
 public:
  explicit Compensation(const Cover& cover) : cover_(cover), b_(cover.asker.b) {}

  std::optional<Answer> answer(const Question& question) const {
    const Block& block = question.block;
    Conjuncts known = *cover_.pairing.translated(cover_.of_view.where);
    Block rest{{{cover_.stored}}};
    ColumnSet others;
    double rows_still_read = 0;
    for (size_t i = 0; i < block.inputs.size(); ++i) {
      const size_t own = std::ranges::find(cover_.partners, i) - cover_.partners.begin();
      if (own == cover_.partners.size()) {
        others |= rest.inputs.emplace_back(block.inputs[i]).rel.columns();
        rows_still_read += 1 + cover_.asker.metadata.table_rows(block.inputs[i].rel);
      } else if (cover_.of_view.inputs[own].kind != block.inputs[i].kind) {
        const Conjuncts on = *cover_.pairing.translated(cover_.of_view.inputs[own].on);
        const std::optional<Expr> test = test_for_a_match(question, block.inputs[i].rel, on);
        if (!test) return std::nullopt;
        known = known.followed_by(on);
        rest.where.add(*test);
      }
    }
    const Facts facts(b_, known, block.never_null(b_.columns()));
    const StoredValues values = stored_values(question, facts, known, others);
    if (!add_conditions(block, facts, values, rest)) return std::nullopt;
    std::optional<Answer> found =
        question.grouping ? groups(question, facts, values, rest) : rows(question, values, rest);
    if (found) found->rows_still_read = rows_still_read;
    return found;
  }

 private:
  Expr stored_output(size_t output) const {
    const std::optional<size_t> place = cover_.view.places[output];
    if (!place) return b_.boolean(true);
    const Expr column = b_.column(cover_.stored.as<Scan>()->outputs[*place]);
    const Type type = cover_.view.definition.outputs()[output].type();
    const bool are_texts = text_types.contains(type.id) && text_types.contains(column.type().id);
    return are_texts ? column : b_.cast(column, type);
  }

  /// Nothing for the result of a call.
  std::optional<Expr> meaning_of(const Question& question, size_t output) const {
    const std::optional<Expr> own = question.grouping ? cover_.view.definition.grouping()->outputs[output]
                                                      : cover_.view.definition.outputs()[output];
    return own ? cover_.pairing.translated(*own) : std::nullopt;
  }

  /// For an input that the view pads and the question does not. No equal column will do here, since that is not padded.
  std::optional<Expr> test_for_a_match(const Question& question, Rel input, const Conjuncts& on) const {
    const ColumnSet telling =
        input.columns() & (rejects_nulls_in(b_.conjunction(on.followed_by(question.block.where))) |
                           question.block.never_null(b_.columns()));
    auto tells = [&](Expr value) { return value.as_column() && telling.contains(value.columns()); };
    for (size_t output = cover_.view.places.size(); output-- > 0;) {
      const std::optional<Expr> meaning = meaning_of(question, output);
      if (meaning && tells(*meaning)) return b_.call(function_name::is_not_null, {stored_output(output)});
      if (meaning && meaning->is_call_to(function_name::is_not_null) && tells((*meaning)[0]))
        return stored_output(output);
    }
    return std::nullopt;
  }

  StoredValues stored_values(const Question& question, const Facts& facts, const Conjuncts& known,
                             ColumnSet others) const {
    StoredValues values(b_, facts, std::move(others));
    for (Expr condition : known) {
      if (!condition.is_call_to("=") || !tested_column(condition)) continue;
      const Type type = condition[0].type();
      if (text_types.contains(type.id) || (type == condition[1].type() && equal_means_identical(type)))
        values.add(condition[0], condition[1]);
    }
    for (size_t output = 0; output < cover_.view.places.size(); ++output) {
      const std::optional<Expr> meaning = meaning_of(question, output);
      if (!meaning) continue;
      question.grouping ? values.add_key(*meaning, stored_output(output)) : values.add(*meaning, stored_output(output));
    }
    return values;
  }

  /// They keep their order, so none that can raise meets a row that it would not have seen.
  static bool add_conditions(const Block& block, const Facts& facts, const StoredValues& values, Block& rest) {
    auto add = [&](const Conjuncts& conditions, Conjuncts& to) {
      return std::ranges::all_of(conditions, [&](Expr condition) {
        if (facts.implies(condition)) return true;
        const std::optional<Expr> own = values.value(condition);
        if (own) to.add(*own);
        return own.has_value();
      });
    };
    return add(block.where, rest.where) && std::ranges::all_of(rest.inputs, [&](Block::Input& input) {
             return add(std::exchange(input.on, {}), input.on);
           });
  }

  std::optional<Answer> rows(const Question& question, const StoredValues& values, const Block& rest) const {
    std::vector<Assignment> results;
    for (ColumnId column : question.wanted.list()) {
      const std::optional<Expr> value = values.value(question.block.inlined(b_, b_.column(column)));
      if (!value) return std::nullopt;
      results.push_back({column, *value});
    }
    return Answer{rest.rows(b_), std::move(results)};
  }

  RollUp stored_calls(const Facts& facts, const StoredValues& values) const {
    const ViewDefinition::Grouping& grouping = *cover_.view.definition.grouping();
    RollUp roll_up(b_, facts, values, !grouping.keys.empty());
    for (size_t output = 0; const std::optional<Expr>& meaning : grouping.outputs) {
      const auto call =
          std::ranges::find(grouping.calls, meaning ? meaning->as_column() : std::nullopt, &AggregateCall::column);
      const std::optional<AggregateCall> own =
          call != grouping.calls.end() ? cover_.pairing.translated(*call) : std::nullopt;
      if (own) roll_up.add(*own, stored_output(output));
      ++output;
    }
    return roll_up;
  }

  /// Whether no two of the view's rows can fall into one of the question's groups.
  bool has_one_row_a_group(const Question& question, const std::vector<Expr>& keys) const {
    const Facts facts(b_, question.block.where, question.block.never_null(b_.columns()));
    const std::vector<Expr> spelt = map_to_vector(keys, [&](Expr key) { return facts.canonical(key); });
    const ViewDefinition::Grouping& grouping = *cover_.view.definition.grouping();
    return std::ranges::all_of(grouping.keys, [&](Expr key) {
      const size_t output = std::ranges::find(grouping.outputs, key) - grouping.outputs.begin();
      if (output < cover_.view.places.size() && !cover_.view.places[output]) return true;
      const std::optional<Expr> own = cover_.pairing.translated(key);
      return own && (contains(spelt, facts.canonical(*own)) || facts.fixes(*own));
    });
  }

  std::optional<Answer> groups(const Question& question, const Facts& facts, const StoredValues& values,
                               const Block& rest) const {
    const Grouped asked = Grouped::of(*question.grouping);
    const bool view_has_keys = !cover_.view.definition.grouping()->keys.empty();
    // With no keys, the view has a row even for no input, which must not become a group.
    if (!view_has_keys && (!asked.keys.empty() || rest.inputs.size() > 1)) return std::nullopt;
    std::vector<Expr> meanings;
    std::vector<Assignment> keys;
    for (ColumnId key : asked.keys) {
      const std::optional<Expr> value = values.key(meanings.emplace_back(question.block.inlined(b_, b_.column(key))));
      if (!value) return std::nullopt;
      keys.push_back({key, *value});
    }
    RollUp roll_up = stored_calls(facts, values);
    auto results_by = [&](auto find) -> std::optional<std::vector<Assignment>> {
      std::vector<Assignment> results;
      for (const AggregateCall& call : asked.calls) {
        const std::optional<Expr> value = find(question.block.inlined(b_, call));
        if (!value) return std::nullopt;
        results.push_back({call.column, *value});
      }
      return results;
    };
    const bool is_at_most_one =
        asked.sets == nullptr && rest.inputs.size() == 1 && has_one_row_a_group(question, meanings);
    if (is_at_most_one && (!keys.empty() || (!view_has_keys && rest.where.empty()))) {
      if (const auto results = results_by([&](const AggregateCall& call) { return roll_up.of_one_row(call); }))
        return Answer{rest.rows(b_), concatenated(keys, *results)};
    }
    const auto results =
        results_by([&](const AggregateCall& call) { return roll_up.of_many_rows(call, is_at_most_one); });
    if (!results) return std::nullopt;
    Rel input = rest.rows(b_);
    const ColumnList new_keys = computed_over(b_, input, keys);
    Answer found = asked.over(b_, input, new_keys, roll_up.steps());
    append_all(found.values, *results);
    return found;
  }

  const Cover& cover_;
  Builder& b_;
};

}  // namespace

std::optional<Answer> Cover::answer(const Question& question) const { return Compensation(*this).answer(question); }

Grouped Grouped::of(Rel rel) {
  if (const auto* sets = rel.as<GroupingSets>()) return {sets->keys, sets->calls, sets};
  return {rel.as<Aggregate>()->keys.list(), rel.as<Aggregate>()->calls};
}

Answer Grouped::over(Builder& b, Rel input, const ColumnList& new_keys, std::vector<AggregateCall> steps) const {
  auto same = [&](ColumnId key) { return new_keys[std::ranges::find(keys, key) - keys.begin()]; };
  if (sets == nullptr) {
    return {b.aggregate(input, ColumnSet(new_keys), std::move(steps)), map_to_vector(keys, [&](ColumnId key) {
              return Assignment{key, b.column(same(key))};
            })};
  }
  auto new_sets =
      map_to_vector(sets->sets, [&](const ColumnSet& set) { return ColumnSet(map_to_vector(set.list(), same)); });
  return {b.make(
      GroupingSets{input, new_keys, sets->key_outputs, std::move(new_sets), sets->set_number, std::move(steps)})};
}

ColumnList computed_over(Builder& b, Rel& rel, std::span<const Assignment> values) {
  std::vector<Assignment> computed;
  ColumnList columns;
  for (const auto& [column, value] : values) {
    const bool will_do =
        value.as_column() && value.type() == b.columns()[column].type && !contains(columns, value.as_column());
    columns.push_back(will_do ? *value.as_column() : b.new_column_like(column));
    if (!will_do) computed.push_back({columns.back(), value});
  }
  rel = b.project(rel, std::move(computed));
  return columns;
}

}  // namespace tufa
