#include "optimizer/rules/join_graph.h"

#include <gtest/gtest.h>

namespace tufa {
namespace {

/// Checks the number of splits against the closed forms for graphs of that shape.
void expect_splits(size_t inputs, const std::function<bool(size_t, size_t)>& is_edge, size_t expected) {
  Builder b;
  JoinGroup group{.roles = std::vector<JoinGroup::Role>(inputs)};
  auto key = [&](size_t input) { return b.column(group.inputs[input].columns().list()[0]); };
  for (size_t j = 0; j < inputs; ++j) {
    group.inputs.push_back(b.scan(std::make_shared<Table>(Table{.columns = {{"k", TypeId::int4}}}), "t"));
    for (size_t i = 0; i < j; ++i) {
      if (is_edge(i, j)) group.where.add(b.call("=", {key(i), key(j)}));
    }
  }
  EXPECT_TRUE(JoinGraph(b, group).has_at_most(expected));
  EXPECT_FALSE(JoinGraph(b, group).has_at_most(expected - 1));
}

TEST(JoinGraph, FindsEachSplitOnce) {
  constexpr size_t n = 7;
  expect_splits(
      n, [](size_t i, size_t j) { return j == i + 1; }, (n * n * n - n) / 6);
  expect_splits(
      n, [](size_t i, size_t j) { return j == i + 1 || j == i + n - 1; }, n * (n - 1) * (n - 1) / 2);
  expect_splits(
      n, [](size_t i, size_t /*j*/) { return i == 0; }, (n - 1) << (n - 2));
  expect_splits(
      n, [](size_t /*i*/, size_t /*j*/) { return true; }, (2187 - (2 << n) + 1) / 2);  // 3^7 is 2187.
}

}  // namespace
}  // namespace tufa
