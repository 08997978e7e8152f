#include "optimizer/views/rewritings.h"

#include "core/error.h"
#include "core/lists.h"
#include "optimizer/hep/hep.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/rules.h"
#include "optimizer/views/renaming.h"

namespace tufa {
namespace {

constexpr size_t most_rewritings = 4;
constexpr size_t most_views_in_one = 8;

double rows_of(const Materialization* view) { return view->table->rows.value_or(0); }

/// A subtree, and how a view answers it.
struct Find {
  Rel subtree;
  Answer answer;
  double rows_spared;
};

class Finder {
 public:
  Finder(Builder& b, std::span<const Materialization* const> views)
      : b_(b), metadata_(b.columns()), views_(views.begin(), views.end()) {
    std::ranges::stable_sort(views_, {}, rows_of);
  }

  /// The most promising first.
  std::vector<Find> finds_in(const Query& query) {
    Asker asker{
        b_, metadata_, {}, map_to_vector(views_, [](const Materialization* view) { return view->table.get(); })};
    for_each_operator(query.rel, [&](Rel rel) { append_all(asker.subqueries, subqueries_in(rel.op())); });
    search_block(asker, query.rel, ColumnSet(query.outputs) | columns_of(query.order));
    std::ranges::stable_sort(finds_, std::greater(), &Find::rows_spared);
    return std::exchange(finds_, {});
  }

 private:
  /// Returns the columns that are used of the block's inputs.
  ColumnSet ask_about(Asker& asker, Rel subtree, Question question, const ColumnSet& read) {
    const auto values =
        map_to_vector(read.list(), [&](ColumnId id) { return question.block.inlined(b_, b_.column(id)); });
    question.block.drop_unread(columns_of(values));
    std::map<std::string_view, Find> tiles;
    for (const Materialization* view : views_) {
      if (question.grouping ? !view->definition.grouping() : !view->definition.root()) continue;
      const auto smaller = tiles.find(view->lattice);
      if (smaller != tiles.end() && smaller->second.answer.rows_still_read == 0) continue;
      const std::optional<Find> find = try_view(asker, subtree, question, *view);
      if (find && view->lattice.empty()) {
        finds_.push_back(*find);
      } else if (find &&
                 (smaller == tiles.end() || find->answer.rows_still_read < smaller->second.answer.rows_still_read)) {
        tiles.insert_or_assign(view->lattice, *find);
      }
    }
    for (const auto& [lattice, find] : tiles) finds_.push_back(find);
    return columns_of(values) | question.block.reads();
  }

  std::optional<Find> try_view(Asker& asker, Rel subtree, const Question& question, const Materialization& view) {
    if (!unused_scans_.contains(&view)) unused_scans_.emplace(&view, b_.scan(view.table, view.table->name));
    const std::optional<Answer> answer = answer_from(asker, question, view, unused_scans_.at(&view));
    if (!answer) return std::nullopt;
    unused_scans_.erase(&view);
    return Find{subtree, *answer, metadata_.table_rows(subtree) - answer->rows_still_read - rows_of(&view)};
  }

  void search_block(Asker& asker, Rel rel, ColumnSet wanted) {
    wanted = wanted & rel.columns();
    const Block block = Block::of(b_, metadata_, rel);
    const ColumnSet used = ask_about(asker, rel, {block, std::nullopt, wanted}, wanted) | block.reads();
    for (const Block::Input& input : block.inputs)
      input.kind == JoinKind::inner ? search_below(asker, input.rel, used) : search_block(asker, input.rel, used);
  }

  void search_below(Asker& asker, Rel rel, const ColumnSet& wanted) {
    if (rel.is<Aggregate>() || rel.is<GroupingSets>())
      ask_about(asker, rel, {Block::of(b_, metadata_, rel.inputs()[0]), rel}, rel.op().reads());
    for (Rel input : rel.inputs()) search_block(asker, input, wanted | rel.op().reads());
  }

  Builder& b_;
  Metadata metadata_;
  std::vector<const Materialization*> views_;  // The smallest first.
  std::map<const Materialization*, Rel> unused_scans_;
  std::vector<Find> finds_;
};

Query with_more_views(Builder& b, Finder& finder, Query query) {
  for (size_t used = 1; used < most_views_in_one; ++used) {
    const std::vector<Find> finds = finder.finds_in(query);
    const auto next = std::ranges::find_if(finds, [](const Find& find) { return !find.answer.is_partial; });
    if (next == finds.end()) break;
    query = without_unused_work(b, with_answer(b, query, next->subtree, next->answer));
  }
  return query;
}

}  // namespace

std::vector<Query> rewritings_of(Builder& b, const Query& query, std::span<const Materialization* const> views,
                                 const Cancellation& cancellation) try {
  Finder finder(b, views);
  Query form = in_comparable_form(b, query, cancellation);
  std::vector<Find> finds = finder.finds_in(form);
  // A filter above an aggregate may be what keeps its input within a view's range.
  if (std::ranges::all_of(finds, [](const Find& find) { return find.answer.is_partial; })) {
    Metadata metadata(b.columns());
    const Stage sink{concatenated(concatenated(simplify_rules(), outer_join_rules()), filter_rules())};
    form.rel = rewrite(b, metadata, form.rel, {}, {sink}, cancellation);
    form = without_unused_work(b, form);
    finds = finder.finds_in(form);
  }
  std::vector<Query> rewritings;
  for (const Find& find : std::span(finds).first(std::min(finds.size(), most_rewritings))) {
    const Query first = without_unused_work(b, with_answer(b, form, find.subtree, find.answer));
    rewritings.push_back(with_more_views(b, finder, first));
    if (rewritings.size() == 1 && rewritings[0].rel != first.rel) rewritings.push_back(first);
  }
  return rewritings;
} catch (const SqlError& error) {
  if (error.state != sqlstate::statement_too_complex) throw;
  return {};  // Inlining has made an expression too large.
}

}  // namespace tufa
