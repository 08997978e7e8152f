#include "core/functions/accumulator.h"
#include "core/functions/checked.h"
#include "core/types/numeric_math.h"

namespace tufa {
namespace {

using enum TypeId;

template <bool is_sample, bool takes_root>
struct ExactVariance {
  void add(const Numeric& value) { include(1, value, value, value); }
  void merge(const ExactVariance& other) { include(other.count, other.sum, other.squares, Numeric(1)); }

  void include(int64_t rows, const Numeric& total, const Numeric& factor, const Numeric& other_factor) {
    count += rows;
    sum = Numeric::unbounded_sum(sum, total, Numeric(1));
    squares = Numeric::unbounded_sum(squares, factor, other_factor);
  }

  std::optional<Numeric> finish() const {
    if (count <= (is_sample ? 1 : 0)) return std::nullopt;
    if (!sum.is_finite()) return Numeric::nan();
    const Numeric spread = Numeric::unbounded_sum(Numeric::unbounded_sum({}, Numeric(count), squares),
                                                  Numeric::unbounded_sum({}, sum, Numeric(-1)), sum);
    if (spread.is_zero()) return Numeric();
    const Numeric variance = spread / (Numeric(count) * Numeric(count - (is_sample ? 1 : 0)));
    return takes_root ? square_root(variance, variance.scale()) : variance;
  }

  int64_t count = 0;
  Numeric sum;
  Numeric squares;
};

/// Sums of products of deviations from the means, by the method of Youngs and Cramer, which does not cancel.
struct Moments {
  void add(double y, double x) {
    const double xx = std::isfinite(x) ? 0 : NAN;
    const double yy = std::isfinite(y) ? 0 : NAN;
    if (n == 0) return merge({1, x, y, xx, yy, xx + yy});
    n += 1;
    sum_x += x;
    sum_y += y;
    const double dx = x * n - sum_x;
    const double dy = y * n - sum_y;
    const double scale = 1 / (n * (n - 1));
    sum_xx = checked_float(sum_xx + xx + dx * dx * scale, false);
    sum_yy = checked_float(sum_yy + yy + dy * dy * scale, false);
    sum_xy += xx + yy + dx * dy * scale;
  }

  void merge(const Moments& other) {
    if (n == 0)
      *this = other;
    else if (other.n > 0) {
      const double dx = sum_x / n - other.sum_x / other.n;
      const double dy = sum_y / n - other.sum_y / other.n;
      const double weight = n * other.n / (n + other.n);
      *this = {n + other.n,
               sum_x + other.sum_x,
               sum_y + other.sum_y,
               sum_xx + other.sum_xx + weight * dx * dx,
               sum_yy + other.sum_yy + weight * dy * dy,
               sum_xy + other.sum_xy + weight * dx * dy};
    }
  }

  double n = 0;
  double sum_x = 0;
  double sum_y = 0;
  double sum_xx = 0;
  double sum_yy = 0;
  double sum_xy = 0;
};

using Result = std::optional<double>;

template <bool is_sample, bool takes_root>
struct FloatVariance {
  void add(double value) { moments.add(0, value); }
  void merge(const FloatVariance& other) { moments.merge(other.moments); }
  Result finish() const {
    const double freedom = moments.n - (is_sample ? 1 : 0);
    if (freedom < 1) return std::nullopt;
    return takes_root ? std::sqrt(moments.sum_xx / freedom) : moments.sum_xx / freedom;
  }

  Moments moments;
};

template <bool is_sample, bool takes_root>
void add_variance(Functions& functions, std::string_view name) {
  add_aggregate<ExactVariance<is_sample, takes_root>>(functions, name);
  add_aggregate<FloatVariance<is_sample, takes_root>>(functions, name, Raises::sometimes);
  for (TypeId integer : {int2, int4, int8}) functions.accept(name, {integer}, {numeric});
}

template <class Formula>
struct Regression : Moments {
  Result finish() const { return n > 0 ? Formula()(*this) : Result(); }
};

template <class Formula>
void add_regression(Functions& functions, std::string_view name, Formula /*formula*/) {
  add_aggregate<Regression<Formula>>(functions, name, Raises::sometimes);
}

struct PairCount {
  void add(double /*y*/, double /*x*/) { ++count; }
  void merge(const PairCount& other) { count += other.count; }
  int64_t finish() const { return count; }

  int64_t count = 0;
};

Result unless(bool is_undefined, double value) { return is_undefined ? Result() : value; }

}  // namespace

void add_statistics(Functions& functions) {
  add_variance<false, false>(functions, "var_pop");
  add_variance<true, false>(functions, "var_samp");
  add_variance<false, true>(functions, "stddev_pop");
  add_variance<true, true>(functions, "stddev_samp");
  functions.alias("variance", "var_samp");
  functions.alias("stddev", "stddev_samp");

  using M = const Moments&;
  add_aggregate<PairCount>(functions, "regr_count");
  add_regression(functions, "regr_sxx", [](M m) { return m.sum_xx; });
  add_regression(functions, "regr_syy", [](M m) { return m.sum_yy; });
  add_regression(functions, "regr_sxy", [](M m) { return m.sum_xy; });
  add_regression(functions, "regr_avgx", [](M m) { return m.sum_x / m.n; });
  add_regression(functions, "regr_avgy", [](M m) { return m.sum_y / m.n; });
  add_regression(functions, "covar_pop", [](M m) { return m.sum_xy / m.n; });
  add_regression(functions, "covar_samp", [](M m) { return unless(m.n < 2, m.sum_xy / (m.n - 1)); });
  add_regression(functions, "corr",
                 [](M m) { return unless(m.sum_xx == 0 || m.sum_yy == 0, m.sum_xy / std::sqrt(m.sum_xx * m.sum_yy)); });
  add_regression(functions, "regr_r2", [](M m) {
    return unless(m.sum_xx == 0, m.sum_yy == 0 ? 1 : m.sum_xy * m.sum_xy / (m.sum_xx * m.sum_yy));
  });
  add_regression(functions, "regr_slope", [](M m) { return unless(m.sum_xx == 0, m.sum_xy / m.sum_xx); });
  add_regression(functions, "regr_intercept",
                 [](M m) { return unless(m.sum_xx == 0, (m.sum_y - m.sum_x * m.sum_xy / m.sum_xx) / m.n); });
}

}  // namespace tufa
