#include "conventions/remote/key_batches.h"

#include "conventions/enumerable/shipped_keys.h"
#include "conventions/remote/pushable.h"
#include "conventions/remote/sql_writer.h"

namespace tufa {
namespace {

constexpr size_t longest_list = 10'000;  // Past that, a source may give up its index.
constexpr size_t always_listed = 1000;

class CargoWriter {
 public:
  CargoWriter(const Translator& translator, const Converter& converter, const Cargo& cargo)
      : translator_(translator), converter_(converter), cargo_(cargo) {
    constexpr size_t envelope = 100;  // The query's id, and the protocol's header.
    for (const TablePtr& table : tables_read_by(converter.input)) {
      max_bytes_ = std::min(max_bytes_, table->max_statement_bytes.value_or(max_bytes_ + envelope) - envelope);
    }
  }

  std::vector<std::string> write() {
    KeyTests lists;
    KeyTests bounds;
    const std::pair<const KeyFilter*, std::shared_ptr<ShippedKeys>>* divisible = nullptr;
    for (const auto& entry : cargo_.keys) {
      const auto& [filter, keys] = entry;
      bounds.emplace(filter, keys->bounds(filter->subject));
      if (!is_worth_listing(*filter, *keys)) continue;
      lists.emplace(filter, keys->list(filter->subject, 0, *keys->count()));
      if (may_divide(*filter) && (divisible == nullptr || keys->count() < divisible->second->count()))
        divisible = &entry;
    }
    lists.insert(bounds.begin(), bounds.end());
    if ((divisible == nullptr || divisible->second->count() <= longest_list) && add(lists)) return statements_;
    if (divisible != nullptr &&
        add_batches(bounds, *divisible->first, *divisible->second, 0, *divisible->second->count()))
      return statements_;
    statements_.clear();
    if (add(bounds) || add({})) return statements_;
    if (!cargo_.rows.empty()) throw ShipmentFailed();
    return {statement({})};  // The source says what is wrong with it.
  }

 private:
  // A list of most of a column's values would only slow the source down.
  bool is_worth_listing(const KeyFilter& filter, const ShippedKeys& keys) const {
    if (!keys.count()) return false;
    const std::optional<ColumnId> column = ordered_column(filter.subject);
    const TableColumn* origin = column ? translator_.origin_of(*column) : nullptr;
    return keys.count() <= always_listed || origin == nullptr || !origin->distinct_values ||
           2 * static_cast<double>(*keys.count()) <= *origin->distinct_values;
  }

  /// Whether the rows for some keys and those for the others, put together, are the rows for all. With no index, each
  /// statement would read the whole table.
  bool may_divide(const KeyFilter& filter) const {
    const std::optional<ColumnId> column = ordered_column(filter.subject);
    return converter_.input.traits().order.empty() && find_in_source<Union>(converter_.input).empty() && column &&
           leads_an_index(translator_, filter.input, *column);
  }

  // A test that keeps extra rows could keep one in two batches.
  bool add_batches(KeyTests& tests, const KeyFilter& filter, ShippedKeys& keys, size_t first, size_t count) {
    constexpr size_t most_statements = 200;
    if (count <= longest_list) {
      const Expr list = keys.list(filter.subject, first, count);
      if (!translator_.is_exact(list) || statements_.size() == most_statements) return false;
      KeyTests own = tests;
      own.insert_or_assign(&filter, list);
      if (add(own)) return true;
    }
    return count > 1 && add_batches(tests, filter, keys, first, count / 2) &&
           add_batches(tests, filter, keys, first + count / 2, count - count / 2);
  }

  std::string statement(const KeyTests& tests) const {
    const Filling filling{tests, cargo_.rows};
    return write_sql(translator_, converter_.input, converter_.fetched.list(), {}, &filling);
  }

  bool add(const KeyTests& tests) {
    std::string sql = statement(tests);
    if (sql.size() > max_bytes_) return false;
    statements_.push_back(std::move(sql));
    return true;
  }

  const Translator& translator_;
  const Converter& converter_;
  const Cargo& cargo_;
  size_t max_bytes_ = size_t{4} << 20;
  std::vector<std::string> statements_;
};

}  // namespace

std::vector<std::string> write_with_cargo(const Translator& translator, const Converter& converter,
                                          const Cargo& cargo) {
  return CargoWriter(translator, converter, cargo).write();
}

}  // namespace tufa
