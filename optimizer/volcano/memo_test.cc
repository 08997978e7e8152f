#include "optimizer/volcano/memo.h"

#include <gmock/gmock.h>

#include "core/error.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/volcano/search.h"

namespace tufa {
namespace {

/// Charges 1 for each row that an operator gives, and a hundred times that for a sort.
class ByTheRow final : public Convention {
 public:
  ByTheRow() : Convention("ByTheRow") {}
  Cost cost(Rel rel, double rows, Metadata& /*metadata*/) const override { return rel.is<Sort>() ? 100 * rows : rows; }
};

class MemoTest : public testing::Test, public Memo::Listener {
 protected:
  void on_logical(const Memo::Set& /*set*/, Rel /*rel*/) override {}
  void on_required(const Memo::Set& /*set*/, const Traits& /*traits*/) override {}

  Rel first(int64_t count, Rel input) { return b.limit(input, {}, 0, count); }
  Rel physical(Rel logical, const Traits& traits) {
    return logical.is<Scan>() ? b.make(*logical.as<Scan>(), traits) : b.implement(*logical.as<Limit>(), traits, traits);
  }

  ByTheRow convention;
  Builder b;
  Metadata metadata{b.columns()};
  Memo memo{b, metadata, *this};
  Rel scan = b.scan(std::make_shared<Table>(Table{.name = "t", .columns = {{"a", TypeId::int4}}, .rows = 1000}), "t");
  Traits plain{&convention};
  Traits ordered{&convention, {{scan.columns().list()[0]}}};
};

TEST_F(MemoTest, HoldsAnExpressionOnce) {
  EXPECT_EQ(memo.add(first(5, scan)), memo.add(first(5, scan)));
  memo.add(first(6, scan));
  EXPECT_EQ(memo.set_count(), 3);
}

TEST_F(MemoTest, MergingTwoSetsMergesTheirParents) {
  Rel one = first(10, scan);
  Rel other = first(10, first(20, scan));
  Rel above_one = memo.add(first(3, first(5, one)));
  Rel above_other = memo.add(first(3, first(5, other)));
  EXPECT_NE(&memo.set_of(above_one), &memo.set_of(above_other));

  memo.add_equivalent(memo.add(other), one);
  EXPECT_EQ(&memo.set_of(above_one), &memo.set_of(above_other));
  EXPECT_EQ(memo.set_count(), 5);
}

TEST_F(MemoTest, ACheaperInputMakesItsParentsCheaper) {
  Rel goal = memo.add(b.require(first(5, scan), ordered));
  memo.add_equivalent(goal, physical(first(5, scan), ordered));
  EXPECT_EQ(memo.best_cost(goal), Memo::infinite_cost);

  memo.add_equivalent(scan, b.implement(Sort{scan, ordered.order}, ordered, plain));
  memo.add_equivalent(scan, physical(scan, plain));
  EXPECT_EQ(memo.best_cost(goal), 5 + 100'000 + 1000);

  memo.add_equivalent(scan, physical(scan, ordered));
  EXPECT_EQ(memo.best_cost(goal), 5 + 1000);
  EXPECT_TRUE(memo.best_plan(goal).inputs()[0].is<Scan>());
}

TEST_F(MemoTest, ACostCanRiseAfterAMerge) {
  memo.add(scan);
  Rel underestimated = first(10, scan);
  Rel goal = memo.add(b.require(underestimated, plain));
  memo.add_equivalent(goal, physical(scan, plain));
  EXPECT_EQ(memo.best_cost(goal), 10);

  memo.add_equivalent(goal, scan);
  EXPECT_EQ(memo.best_cost(goal), 1000);
}

TEST_F(MemoTest, ARuleSeesAnInputThatAnotherRuleAdds) {
  Rules rules{
      rule("widen", [](Builder& b, const Filter& filter) { return b.limit(filter.input, {}, 0, 7); }),
      rule("fuse", [](Builder& b, const Limit& /*top*/, const Limit& below) { return b.limit(below.input, {}, 0, 2); }),
      rule(
          "scan", [](Match& match, const Scan& scan) { return match.b.make(scan, match.required); }, &convention),
      rule(
          "limit",
          [](Match& match, const Limit& limit) { return match.b.implement(limit, match.required, match.required); },
          &convention),
  };
  Rel plan = search(b, first(2, b.filter(scan, b.boolean(false))), plain, rules);
  EXPECT_TRUE(plan.inputs()[0].is<Scan>());
}

TEST_F(MemoTest, NoPlanNamesTheOperatorAtFault) {
  Rules rules{rule(
      "limit",
      [](Match& match, const Limit& limit) { return match.b.implement(limit, match.required, match.required); },
      &convention)};
  EXPECT_THAT([&] { search(b, first(5, scan), ordered, rules); },
              testing::ThrowsMessage<SqlError>("no plan: no rule gives Scan in ByTheRow by t.a"));
}

}  // namespace
}  // namespace tufa
