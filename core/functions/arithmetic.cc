#include <random>

#include "core/functions/checked.h"
#include "core/functions/strict.h"

namespace tufa {
namespace {

using enum TypeId;

template <std::integral T>
T subtract(T a, T b) {
  T difference{};
  if (__builtin_sub_overflow(a, b, &difference)) [[unlikely]]
    throw_out_of_range<T>();
  return difference;
}

template <std::integral T>
void add_integer_arithmetic(Functions& functions) {
  functions.strict("+", [](T a, T b) { return checked_add(a, b); });
  functions.strict("-", [](T a, T b) { return subtract(a, b); });
  functions.strict("*", [](T a, T b) {
    T product{};
    if (__builtin_mul_overflow(a, b, &product)) [[unlikely]]
      throw_out_of_range<T>();
    return product;
  });
  // The machine traps on the smallest value divided by -1.
  constexpr auto quotient = [](T a, T b) {
    if (b == 0) [[unlikely]]
      throw_division_by_zero();
    return b == -1 ? subtract<T>(0, a) : static_cast<T>(a / b);
  };
  constexpr auto remainder = [](T a, T b) {
    if (b == 0) [[unlikely]]
      throw_division_by_zero();
    return static_cast<T>(b == -1 ? 0 : a % b);
  };
  functions.strict("/", quotient, Raises::for_some_divisors);
  functions.strict("%", remainder, Raises::for_some_divisors);
  functions.total("+", [](T a) { return a; });
  functions.strict("-", [](T a) { return subtract<T>(0, a); });
  functions.strict("abs", [](T a) { return a < 0 ? subtract<T>(0, a) : a; });
}

template <std::floating_point T>
void add_float_arithmetic(Functions& functions) {
  functions.strict("+", [](T a, T b) { return checked_add(a, b); });
  functions.strict("-", [](T a, T b) { return checked_add(a, -b); });
  functions.strict("*",
                   [](T a, T b) { return checked_float(a * b, std::isinf(a) || std::isinf(b), a == 0 || b == 0); });
  functions.strict("/", [](T a, T b) {
    if (b == 0 && !std::isnan(a)) [[unlikely]]
      throw_division_by_zero();
    return checked_float(a / b, std::isinf(a), a == 0 || std::isinf(b));
  });
  functions.total("+", [](T a) { return a; });
  functions.total("-", [](T a) { return -a; });
  functions.total("abs", [](T a) { return std::abs(a); });
}

// Numeric overflows only past 131,072 digits, which is not worth keeping every price computation in its place.
void add_numeric_arithmetic(Functions& functions) {
  using N = const Numeric&;
  functions.total("+", [](N a, N b) { return a + b; });
  functions.total("-", [](N a, N b) { return a - b; });
  functions.total("*", [](N a, N b) { return a * b; });
  functions.strict(
      "/", [](N a, N b) { return a / b; }, Raises::for_some_divisors);
  functions.strict(
      "%", [](N a, N b) { return a % b; }, Raises::for_some_divisors);
  functions.total("+", [](N a) { return a; });
  functions.total("-", [](N a) { return -a; });
  functions.total("abs", [](N a) { return a.sign() < 0 ? -a : a; });
}

void add_rounding(Functions& functions) {
  using N = const Numeric&;
  using enum Numeric::Rounding;
  functions.total("round", [](N a) { return a.rounded(0); });
  functions.total("round", [](N a, int32_t scale) { return a.rounded(scale); });
  functions.total("trunc", [](N a) { return a.rounded(0, toward_zero); });
  functions.total("trunc", [](N a, int32_t scale) { return a.rounded(scale, toward_zero); });
  functions.total("floor", [](N a) { return a.rounded(0, down); });
  functions.total("ceil", [](N a) { return a.rounded(0, up); });
  functions.total("round", [](double a) { return std::rint(a); });
  functions.total("trunc", [](double a) { return std::trunc(a); });
  functions.total("floor", [](double a) { return std::floor(a); });
  functions.total("ceil", [](double a) { return std::ceil(a); });
  functions.alias("ceiling", "ceil");
}

Column random_numbers(const Invocation& call) {
  thread_local std::mt19937_64 generator(std::random_device{}());
  Vector out(float8, call.rows);
  for (size_t row = 0; row < call.rows; ++row) out.append(std::uniform_real_distribution<double>()(generator));
  return Column(std::move(out));
}

}  // namespace

void add_arithmetic(Functions& functions) {
  add_integer_arithmetic<int16_t>(functions);
  add_integer_arithmetic<int32_t>(functions);
  add_integer_arithmetic<int64_t>(functions);
  add_float_arithmetic<float>(functions);
  add_float_arithmetic<double>(functions);
  add_numeric_arithmetic(functions);
  add_rounding(functions);
  // Without these, real * integer would be computed as real, not as double precision.
  for (std::string_view name : {"+", "-", "*", "/"}) {
    functions.accept(name, {float4, float8}, {float8, float8});
    functions.accept(name, {float8, float4}, {float8, float8});
  }
  functions.alias("mod", "%");
  functions.add(
      {.name = "random", .result = float8, .kernel = random_numbers, .raises = Raises::never, .is_volatile = true});
}

}  // namespace tufa
