#include "optimizer/volcano/memo.h"

#include <gmock/gmock.h>

#include "core/error.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/volcano/search.h"

namespace tufa {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// Charges 1 for each row that an operator gives, and a hundred times that for a sort. A join can keep the order of its
/// right input, which it finds out by derivation alone.
class ByTheRow final : public Convention {
 public:
  ByTheRow() : Convention("ByTheRow") {}
  Cost cost(Rel rel, double rows, Metadata& /*metadata*/) const override { return rel.is<Sort>() ? 100 * rows : rows; }
  Cost least_scan_cost(double rows) const override { return rows; }
  Derivation derivation(Rel rel) const override { return rel.is<Join>() ? Derivation::right : Derivation::none; }
  std::optional<Rel> pass_down(Match& match, Rel rel) const override {
    if (!rel.is<Join>()) return std::nullopt;
    Join join = *rel.as<Join>();
    join.right = match.b.require(join.right, match.required);
    return match.b.make(join, match.required);
  }
};

class MemoTest : public testing::Test, public Memo::Listener {
 protected:
  Rel table(std::string_view name) {
    return b.scan(std::make_shared<Table>(Table{.source = "s",
                                                .name = std::string(name),
                                                .columns = {{"a", TypeId::int4}},
                                                .rows = 1000,
                                                .convention = &convention}),
                  name);
  }
  Rel first(int64_t count, Rel input) { return b.limit(input, {}, 0, count); }
  Memo::Goal& goal(Rel rel, const Traits& traits) { return memo.goal_for(b.require(rel, traits)); }

  ByTheRow convention;
  Builder b;
  Metadata metadata{b.columns()};
  Memo memo{b, metadata, *this};
  Rel scan = table("t");
  Traits plain{&convention};
  Traits ordered{&convention, {{scan.columns().list()[0]}}};
};

TEST_F(MemoTest, HoldsAnExpressionOnce) {
  EXPECT_EQ(memo.add(first(5, scan)), memo.add(first(5, scan)));
  memo.add(first(6, scan));
  EXPECT_EQ(memo.sets().size(), 3);
}

TEST_F(MemoTest, MergingTwoSetsMergesTheirParents) {
  Rel one = first(10, scan);
  Rel other = first(10, first(20, scan));
  Rel above_one = memo.add(first(3, first(5, one)));
  Rel above_other = memo.add(first(3, first(5, other)));
  EXPECT_NE(&memo.set_of(above_one), &memo.set_of(above_other));

  memo.add_equivalent(memo.add(other), one);
  EXPECT_EQ(&memo.set_of(above_one), &memo.set_of(above_other));
  EXPECT_EQ(memo.sets().size(), 5);
}

TEST_F(MemoTest, ACheaperInputMakesItsParentsCheaper) {
  Memo::Goal& top = goal(first(5, scan), ordered);
  memo.add_candidate(top, b.implement(*first(5, scan).as<Limit>(), ordered, ordered));
  EXPECT_EQ(top.cost, Memo::infinite_cost);

  memo.add_candidate(goal(scan, ordered), b.implement(Sort{scan, ordered.order}, ordered, plain));
  memo.add_candidate(goal(scan, plain), b.with_traits(scan, plain));
  EXPECT_EQ(top.cost, 5 + 100'000 + 1000);

  memo.add_candidate(goal(scan, ordered), b.with_traits(scan, ordered));
  EXPECT_EQ(top.cost, 5 + 1000);
  EXPECT_TRUE(memo.best_plan(top).rel.inputs()[0].is<Scan>());
}

TEST_F(MemoTest, ACostCanRiseAfterAMerge) {
  Memo::Goal& underestimated = goal(first(10, scan), plain);
  memo.add_candidate(underestimated, b.with_traits(scan, plain));
  EXPECT_EQ(underestimated.cost, 10);

  memo.add_equivalent(underestimated.subset, scan);
  EXPECT_EQ(underestimated.cost, 1000);
}

TEST_F(MemoTest, ATieDoesNotGoToWhoeverCameFirst) {
  Rel one = b.with_traits(scan, plain);
  Rel other = b.with_traits(scan, ordered);
  Memo second(b, metadata, *this);
  Memo::Goal& here = goal(scan, plain);
  Memo::Goal& there = second.goal_for(b.require(scan, plain));
  for (Rel rel : {one, other}) memo.add_candidate(here, rel);
  for (Rel rel : {other, one}) second.add_candidate(there, rel);
  EXPECT_EQ(here.winner->rel, there.winner->rel);
}

class SearchTest : public MemoTest, public testing::WithParamInterface<Driver> {
 protected:
  template <class Op>
  Rule as_it_is() {
    return rule(
        Op::name, [](Match& match, const Op& op) { return match.b.implement(op, match.required, match.required); },
        &convention);
  }

  Plan best(Rel root, const Traits& traits, const Rules& rules) {
    options.driver = GetParam();
    options.trace = &trace;
    return search(b, metadata, root, traits, rules, options);
  }

  SearchOptions options;
  std::vector<std::string> trace;
};

TEST_P(SearchTest, ARuleSeesAnInputThatAnotherRuleAdds) {
  Rules rules{
      rule("widen", [](Builder& b, const Filter& filter) { return b.limit(filter.input, {}, 0, 7); }),
      rule("fuse", [](Builder& b, const Limit& /*top*/, const Limit& below) { return b.limit(below.input, {}, 0, 2); }),
      as_it_is<Scan>(),
      as_it_is<Limit>(),
  };
  EXPECT_TRUE(best(first(2, b.filter(scan, b.boolean(false))), plain, rules).rel.inputs()[0].is<Scan>());
}

TEST_P(SearchTest, ASetMayBeMergedIntoItsOwnInput) {
  Rules rules{rule("drop", [](Builder& /*b*/, const Limit& limit) { return limit.input; }), as_it_is<Scan>(),
              as_it_is<Limit>()};
  Plan plan = best(first(5000, first(6000, scan)), plain, rules);
  EXPECT_TRUE(plan.rel.is<Scan>());
  EXPECT_EQ(plan.estimate.cost, 1000);
}

TEST_P(SearchTest, WhatASubstitutionReplacesIsNeverImplemented) {
  auto dearer = [](Builder& b, const Limit& limit) {
    return b.filter(b.filter(limit.input, b.boolean(false)), b.boolean(false));
  };
  Rules rules{as_it_is<Scan>(), as_it_is<Limit>(), as_it_is<Filter>(), substitution("dearer", dearer)};
  EXPECT_TRUE(best(first(1, scan), plain, rules).rel.is<Filter>());
}

TEST_P(SearchTest, AnOrderIsDerivedFromTheRightInput) {
  Rel join = b.join(table("u"), b.limit(scan, ordered.order, 0, 5), JoinKind::inner, {});
  best(join, plain, {as_it_is<Scan>(), as_it_is<Limit>(), as_it_is<Join>()});
  EXPECT_THAT(trace, Contains(HasSubstr("derive Join(#0; #2 ByTheRow by t.a)")));
}

TEST_P(SearchTest, ASpentBudgetStillGivesAPlan) {
  auto to_limit = [](Builder& b, const Filter& filter) { return b.limit(filter.input, {}, 0, 1); };
  options.budget = 1;
  best(b.filter(scan, b.boolean(false)), plain,
       {as_it_is<Scan>(), as_it_is<Limit>(), as_it_is<Filter>(), rule("limit", to_limit)});
  EXPECT_THAT(trace, Contains("the budget is spent"));
}

TEST_P(SearchTest, NoPlanNamesTheOperatorAndTheTraits) {
  auto keep_order = [&](Match& match, const Limit& limit) { return match.b.implement(limit, ordered, ordered); };
  Rules rules{as_it_is<Scan>(), rule("limit", keep_order, &convention)};
  EXPECT_THAT([&] { best(first(5, scan), ordered, rules); },
              testing::ThrowsMessage<SqlError>("no plan: no rule gives Scan s.t in ByTheRow by t.a"));
}

class Gathered final : public Trait {
  std::string to_string() const override { return "gathered"; }
  bool passes_through(Rel physical) const override { return physical.is<Limit>(); }
};

struct Gather {
  static constexpr std::string_view name = "Gather";
  Rel input;

  ColumnSet columns() const { return input.columns(); }
  static ColumnSet reads() { return {}; }
  static std::string describe(const Columns& /*names*/) { return ""; }
  bool operator==(const Gather&) const = default;
};

TEST_P(SearchTest, AUsersTraitPassesDownToWhereItCanBeEnforced) {
  auto gather_scans = [](Match& match, const Subset& set) -> std::optional<Rel> {
    if (match.required.others.empty() || !set.representative.is<Scan>()) return std::nullopt;
    return match.b.implement(Gather{set.representative}, match.required, match.required.unordered());
  };
  Traits gathered{&convention, {}, {std::make_shared<Gathered>()}};
  Rel plan =
      best(first(5, scan), gathered, {as_it_is<Scan>(), as_it_is<Limit>(), rule("gather", gather_scans, &convention)})
          .rel;
  EXPECT_EQ(plan.traits(), gathered);
  EXPECT_TRUE(plan.inputs()[0].is<Gather>());
}

INSTANTIATE_TEST_SUITE_P(Drivers, SearchTest, testing::Values(Driver::top_down, Driver::iterative));

}  // namespace
}  // namespace tufa
