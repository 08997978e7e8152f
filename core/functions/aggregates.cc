#include "core/functions/accumulator.h"
#include "core/functions/checked.h"

namespace tufa {
namespace {

/// count(*), and count(x) for any type.
class Counter final : public Accumulator {
 public:
  void resize(size_t group_count) override { counts_.resize(group_count); }

  void add(std::span<const Column> args, std::span<const uint32_t> groups) override {
    bool has_nulls = !args.empty() && args[0].vector->has_nulls();
    for (size_t row = 0; row < groups.size(); ++row) counts_[groups[row]] += has_nulls && args[0].is_null(row) ? 0 : 1;
  }

  void finish(size_t first_group, size_t count, Vector& out) const override {
    for (int64_t rows : std::span(counts_).subspan(first_group, count)) out.append(rows);
  }

  void merge(size_t group, const Accumulator& other, size_t other_group) override {
    counts_[group] += static_cast<const Counter&>(other).counts_[other_group];
  }

  size_t heap_bytes() const override { return counts_.capacity() * sizeof(int64_t); }

 private:
  std::vector<int64_t> counts_;
};

void add_count(Functions& functions, std::vector<TypeId> parameters) {
  functions.add({.name = "count",
                 .parameters = std::move(parameters),
                 .result = TypeId::int8,
                 .make_accumulator = [](const Environment&) -> std::unique_ptr<Accumulator> {
                   return std::make_unique<Counter>();
                 },
                 .raises = Raises::never,
                 .merges = true});
}

template <class T, class Total>
struct Sum {
  void add(const T& value) { include(value, 1); }
  void merge(const Sum& other) {
    if (other.count > 0) include(other.total, other.count);
  }

  void include(const Total& part, int64_t rows) {
    if constexpr (std::same_as<Total, Int128>) {
      total += part;
    } else {
      total = count == 0 ? part : checked_add(total, part);
    }
    count += rows;
  }

  auto finish() const {
    if constexpr (std::same_as<Total, Int128>) {
      return count == 0 ? std::nullopt : std::optional(Numeric::from_int128(total));
    } else {
      return count == 0 ? std::nullopt : std::optional(total);
    }
  }

  Total total{};
  int64_t count = 0;
};

Numeric mean(const Numeric& total, int64_t count) { return total / Numeric(count); }
double mean(double total, int64_t count) { return (total + 0.0) / static_cast<double>(count); }
Interval mean(Interval total, int64_t count) { return divide(total, static_cast<double>(count)); }

template <class T, class Total>
struct Average : Sum<T, Total> {
  auto finish() const {
    auto total = Sum<T, Total>::finish();
    return total ? std::optional(mean(*total, this->count)) : std::nullopt;
  }
};

template <class T, bool greatest>
struct Extreme {
  static constexpr bool is_string = std::same_as<Stored<T>, Text>;

  void add(const T& value) {
    if (best && (greatest ? sql_compare<T>(value, T(*best)) < 0 : sql_compare<T>(value, T(*best)) > 0)) return;
    best = value;
  }
  void merge(const Extreme& other) {
    if (other.best) add(T(*other.best));
  }

  std::optional<T> finish() const { return best ? std::optional(T(*best)) : std::nullopt; }

  size_t heap_bytes() const {
    if constexpr (is_string) return best ? best->capacity() : 0;
    return 0;
  }

  std::optional<std::conditional_t<is_string, std::string, T>> best;
};

template <class T, class Combine>
struct Fold {
  void add(T value) { result = result ? static_cast<T>(Combine()(*result, value)) : value; }
  void merge(const Fold& other) {
    if (other.result) add(*other.result);
  }
  std::optional<T> finish() const { return result; }

  std::optional<T> result;
};

struct AnyOne {
  void add(const Datum& value) { result = value; }
  Datum finish() const { return result; }
  size_t heap_bytes() const { return result.bytes.capacity(); }

  Datum result;
};

template <class T, class SumTotal, class AverageTotal>
void add_sum_and_average(Functions& functions, Raises raises = Raises::never) {
  add_aggregate<Sum<T, SumTotal>>(functions, "sum", raises);
  add_aggregate<Average<T, AverageTotal>>(functions, "avg", raises);
}

template <class... Integers>
void add_bit_folds(Functions& functions) {
  (add_aggregate<Fold<Integers, std::bit_and<>>>(functions, "bit_and"), ...);
  (add_aggregate<Fold<Integers, std::bit_or<>>>(functions, "bit_or"), ...);
  (add_aggregate<Fold<Integers, std::bit_xor<>>>(functions, "bit_xor"), ...);
}

}  // namespace

void add_aggregates(Functions& functions) {
  using enum TypeId;
  add_count(functions, {});
  add_count(functions, {any});
  for_each_comparable_type([&]<class T>(const T&) {
    if constexpr (!(TypeSet(boolean) | bytea | uuid | jsonb | record | name | internal_char).contains(type_of<T>)) {
      add_aggregate<Extreme<T, false>>(functions, "min");
      add_aggregate<Extreme<T, true>>(functions, "max");
    }
  });
  add_sum_and_average<int16_t, int64_t, Int128>(functions);
  add_sum_and_average<int32_t, int64_t, Int128>(functions);
  add_sum_and_average<int64_t, Int128, Int128>(functions);
  add_sum_and_average<Numeric, Numeric, Numeric>(functions);
  add_sum_and_average<float, float, double>(functions, Raises::sometimes);
  add_sum_and_average<double, double, double>(functions, Raises::sometimes);
  add_sum_and_average<Interval, Interval, Interval>(functions, Raises::sometimes);
  add_aggregate<Fold<bool, std::logical_and<>>>(functions, "bool_and");
  add_aggregate<Fold<bool, std::logical_or<>>>(functions, "bool_or");
  functions.alias("every", "bool_and");
  add_bit_folds<int16_t, int32_t, int64_t>(functions);
  add_aggregate<AnyOne>(functions, function_name::any_value);
}

}  // namespace tufa
