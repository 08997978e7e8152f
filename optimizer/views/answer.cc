#include "optimizer/views/answer.h"

#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/aggregate_steps.h"
#include "optimizer/rules/simplify.h"
#include "optimizer/views/cover.h"

namespace tufa {
namespace {

/// True where the condition is false or NULL, in a form that an index can serve.
Expr complement_of(Builder& b, const Facts& facts, Expr condition) {
  const bool has_null_item = std::ranges::any_of(condition.args(), &Expr::is_null);
  if (!tested_column(condition) || has_null_item)
    return b.call(function_name::is_distinct, {condition, b.boolean(true)});
  const Expr opposite = simplify(b, b.negation(condition));
  return facts.is_never_null(condition[0]) ? opposite
                                           : b.disjunction({opposite, b.call(function_name::is_null, {condition[0]})});
}

/// The question's own operators, and not a view's.
Answer from_tables(Builder& b, const Question& question) {
  auto values_of = [&](const ColumnList& columns) {
    return map_to_vector(columns, [&](ColumnId id) { return Assignment{id, question.block.inlined(b, b.column(id))}; });
  };
  Rel rows = question.block.rows(b);
  if (!question.grouping) return {rows, values_of(question.wanted.list())};
  Grouped asked = Grouped::of(*question.grouping);
  const ColumnList keys = computed_over(b, rows, values_of(asked.keys));
  std::vector<Assignment> results;
  for (AggregateCall& call : asked.calls) {
    const ColumnId result = call.column;
    call = question.block.inlined(b, call);
    results.push_back({result, b.column(call.column = b.new_column_like(result))});
  }
  Answer answer = asked.over(b, rows, keys, asked.calls);
  append_all(answer.values, results);
  return answer;
}

/// The rows of both, which have their values in the same order.
Answer united(Builder& b, std::array<Answer, 2> parts) {
  Union all{.outputs =
                map_to_vector(parts[0].values, [&](const Assignment& each) { return b.new_column_like(each.column); })};
  for (Answer& part : parts) {
    all.sources.push_back(computed_over(b, part.rel, part.values));
    all.inputs.push_back(part.rel);
  }
  for (size_t i = 0; Assignment & each : parts[0].values) each.value = b.column(all.outputs[i++]);
  return {b.make(all), parts[0].values};
}

//   Aggregate(sum(x) by k)           Aggregate(sum(sum) by k)
//     Filter(day > a)          =>      Union
//       table                            Aggregate(sum(x) by k) of the view, which has day < b
//                                        Aggregate(sum(x) by k) of the table, where day > a AND day >= b
std::optional<Answer> with_the_rest(Builder& b, const Cover& cover, Question question, const Facts& facts,
                                    const Conjuncts& bounds) {
  const std::optional<Rel> whole = question.grouping;
  std::optional<AggregateSteps> steps;
  if (whole) {
    const Grouped asked = Grouped::of(*whole);
    if (steps = in_steps(b, asked.calls); !steps) return std::nullopt;
    question.grouping = b.aggregate(whole->inputs()[0], ColumnSet(asked.keys) | steps->first_keys, steps->first);
  }
  Question inside = question;
  inside.block.where = bounds.followed_by(question.block.where);
  const std::optional<Answer> stored = contradicts_itself(inside.block.where) ? std::nullopt : cover.answer(inside);
  if (!stored) return std::nullopt;
  question.block.where.add(
      b.disjunction(map_to_vector(bounds, [&](Expr bound) { return complement_of(b, facts, bound); })));
  Answer both = united(b, {*stored, from_tables(b, question)});
  if (!whole) return both;

  const Grouped asked = Grouped::of(*whole);
  for (AggregateCall& call : steps->second) {
    ExprSlots slots;
    call.add_slots(slots);
    for (Expr* slot : slots) *slot = b.substitute(*slot, both.values);
  }
  auto in_union = [&](ColumnId key) { return *b.substitute(b.column(key), both.values).as_column(); };
  Answer answer = asked.over(b, both.rel, map_to_vector(asked.keys, in_union), steps->second);
  append_all(answer.values, steps->results);
  return answer;
}

}  // namespace

std::optional<Answer> answer_from(Asker& asker, const Question& question, const Materialization& view, Rel stored) {
  Builder& b = asker.b;
  const ViewDefinition& definition = view.definition;
  const Block& block = question.block;
  const Block& of_view = definition.block_of(question.grouping ? definition.grouping()->input : *definition.root());
  const Facts facts(b, block.where, block.never_null(b.columns()));
  std::optional<Answer> found;
  Pairing(asker, definition)
      .search(of_view, block, facts, [&](const Pairing& pairing, const Pairing::Partners& partners) {
        std::optional<Conjuncts> bounds = pairing.translated(of_view.where);
        if (!bounds) return false;
        std::erase_if(*bounds, [&](Expr condition) { return facts.implies(condition); });
        const Cover cover{asker, view, stored, of_view, pairing, partners};
        if (bounds->empty()) {
          const std::optional<Answer> whole = cover.answer(question);
          if (whole) found = whole;
          return whole.has_value();
        }
        // A join that the question lacks is no bound, and other inputs would have to be read twice.
        auto bounds_one_input = [&](Expr bound) {
          return !bound.can_raise() && !bound.has_subquery() &&
                 std::ranges::any_of(block.inputs, [&](const Block::Input& input) {
                   return input.rel.columns().contains(bound.columns());
                 });
        };
        const bool covers_all =
            partners.size() - std::ranges::count(partners, std::optional<size_t>()) == block.inputs.size();
        if (found || !covers_all || !std::ranges::all_of(*bounds, bounds_one_input)) return false;
        found = with_the_rest(b, cover, question, facts, *bounds);
        if (!found) return false;
        found->is_partial = true;
        for (const Block::Input& input : block.inputs) found->rows_still_read += asker.metadata.table_rows(input.rel);
        return false;
      });
  return found;
}

}  // namespace tufa
