#include "conventions/remote/native_text.h"

#include "conventions/remote/sql_convention.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

bool is_test_against_constants(Expr expr) {
  const bool tests = expr.is_comparison() || expr.kind() == ExprKind::in_list || expr.is_call_to(function_name::like);
  return tests && expr[0].as_column() && info(expr[0].type().id).category == TypeCategory::string &&
         std::ranges::all_of(std::span(expr.args()).subspan(1), [](Expr arg) { return arg.as_constant() != nullptr; });
}

class NativeTests {
 public:
  explicit NativeTests(Builder& b) : b_(b) {}

  Rel in(Rel rel) {
    rel = b_.with_subqueries(rel, [&](Subquery query) {
      query.rel = in(query.rel);
      return query;
    });
    std::vector<Rel> inputs = map_to_vector(rel.inputs(), [&](Rel input) { return in(input); });
    auto replacement = [&](Expr part) -> std::optional<Expr> {
      const bool may_test = part.kind() == ExprKind::call || part.kind() == ExprKind::in_list;
      if (!may_test || part.type().id != TypeId::boolean || part.is_call_to(function_name::negation))
        return std::nullopt;
      const Expr test = simplify(b_, part);
      if (!is_test_against_constants(test)) return std::nullopt;
      const ColumnId result =
          results_.try_emplace(test, b_.new_column({"native(" + test.to_string(b_.columns()) + ")", TypeId::boolean}))
              .first->second;
      for (Rel& input : inputs) {
        const std::optional<Rel> testing = with_test(input, {result, test});
        if (!testing) continue;
        input = *testing;
        return b_.column(result);
      }
      return std::nullopt;
    };
    rel = b_.with_exprs(rel, [&](Expr expr) { return b_.replace(expr, replacement); });
    return b_.with_inputs(rel, inputs);
  }

 private:
  /// Nothing unless the tested column comes row by row from a table that asks for this.
  std::optional<Rel> with_test(Rel rel, const Assignment& test) {
    if (rel.columns().contains(test.column)) return rel;
    if (!rel.columns().contains(test.value.columns()) || rel.is<Aggregate>() || rel.is<GroupingSets>())
      return std::nullopt;
    if (const auto* scan = rel.as<Scan>()) {
      const auto* source = dynamic_cast<const SqlConvention*>(scan->table->convention);
      if (!scan->table->compares_text_natively || source == nullptr || !source->translator(b_).native_test(test.value))
        return std::nullopt;
      return b_.make(Scan{scan->table, scan->outputs, concatenated(scan->native_tests, {test})});
    }
    std::vector<Rel> inputs = rel.inputs();
    for (Rel& input : std::span(inputs).subspan(rel.is<With>() ? 1 : 0)) {
      const std::optional<Rel> testing = with_test(input, test);
      if (!testing) continue;
      input = *testing;
      if (const auto* project = rel.as<Project>())
        return b_.make(Project{input, project->passed | ColumnSet::of(test.column), project->computed});
      rel = b_.with_inputs(rel, inputs);
      return rel.columns().contains(test.column) ? std::optional(rel) : std::nullopt;
    }
    return std::nullopt;
  }

  Builder& b_;
  std::unordered_map<Expr, ColumnId> results_;
};

}  // namespace

Rel with_native_tests(Builder& b, Rel rel) { return NativeTests(b).in(rel); }

}  // namespace tufa
