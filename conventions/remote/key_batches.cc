#include "conventions/remote/key_batches.h"

#include <deque>

#include "conventions/enumerable/shipped_keys.h"
#include "conventions/remote/pushable.h"
#include "conventions/remote/sql_writer.h"
#include "core/types/scalar_text.h"

namespace tufa {
namespace {

constexpr size_t longest_list = 10'000;  // Past that, a source may give up its index.
constexpr size_t always_listed = 1000;

/// The keys for one filter, as tests for any stretch of them. Many integers go in order, so that the source reads its
/// index from end to end once.
class KeyList {
 public:
  KeyList(const Translator& translator, const KeyFilter& filter, ShippedKeys& keys) : filter_(filter), keys_(keys) {
    const std::optional<ColumnId> column = keys.count() > always_listed ? ordered_column(filter.subject) : std::nullopt;
    const std::optional<Operand> subject = column ? translator.column(*column) : std::nullopt;
    if (!subject || subject->column == nullptr || !integer_types.contains(subject->type.id) ||
        !translator.dialect().is_among(*subject, "0"))
      return;
    integers_ = keys.integers();
    auto may_hold = [&](int64_t key) { return translator.dialect().may_hold(*subject->column, Value::of(key)); };
    if (integers_ && (!may_hold(integers_->front()) || !may_hold(integers_->back()))) integers_.reset();
  }

  const KeyFilter& filter() const { return filter_; }
  size_t size() const { return integers_ ? integers_->size() : *keys_.count(); }
  bool is_quick_to_write() const { return integers_.has_value(); }

  KeyTest test(size_t first, size_t count) const {
    if (!integers_) return keys_.list(filter_.subject, first, count);
    IntegerList list{*ordered_column(filter_.subject)};
    for (int64_t key : std::span(*integers_).subspan(first, count))
      append_integer(list.keys.empty() ? list.keys : list.keys += ',', key);
    return list;
  }

 private:
  const KeyFilter& filter_;
  ShippedKeys& keys_;
  std::optional<std::vector<int64_t>> integers_;
};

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
    KeyTests bounds;
    std::deque<KeyList> listed;
    const KeyList* divisible = nullptr;
    for (const auto& [filter, keys] : cargo_.keys) {
      bounds.emplace(filter, keys->bounds(filter->subject));
      if (!is_worth_listing(*filter, *keys)) continue;
      const KeyList& list = listed.emplace_back(translator_, *filter, *keys);
      if (list.size() > ShippedKeys::most_planned && !list.is_quick_to_write()) {
        listed.pop_back();
      } else if (may_divide(*filter) && (divisible == nullptr || list.size() < divisible->size())) {
        divisible = &list;
      }
    }
    if (divisible == nullptr || divisible->size() <= longest_list) {
      KeyTests tests = bounds;
      for (const KeyList& list : listed) tests.insert_or_assign(&list.filter(), list.test(0, list.size()));
      if (add(tests)) return statements_;
    }
    if (divisible != nullptr && add_batches(bounds, *divisible, 0, divisible->size())) return statements_;
    statements_.clear();
    if (add(bounds) || add({})) return statements_;
    if (!cargo_.rows.empty()) throw ShipmentFailed();
    return {statement({})};  // The source says what is wrong with it.
  }

 private:
  // A list of most of a column's values would only slow the source down. So would a long one that takes the source
  // longer to look up than the other rows take to send.
  bool is_worth_listing(const KeyFilter& filter, const ShippedKeys& keys) const {
    if (!keys.count()) return false;
    const std::optional<ColumnId> column = ordered_column(filter.subject);
    const TableColumn* origin = column ? translator_.origin_of(*column) : nullptr;
    if (keys.count() <= always_listed) return true;
    if (origin == nullptr || !origin->distinct_values) return keys.count() <= ShippedKeys::most_planned;
    const auto count = static_cast<double>(*keys.count());
    const double share = count / *origin->distinct_values;
    if (share > 0.5 || count <= longest_list) return share <= 0.5;
    double rows = 0;
    for (const TablePtr& table : tables_read_by(filter.input)) rows = std::max(rows, table->rows.value_or(0));
    if (rows < costs::rows_worth_fetching && count <= ShippedKeys::most_planned) return true;
    const SourceSpeeds& speeds = translator_.dialect().speeds();
    const bool has_index = leads_an_index(translator_, filter.input, *column);
    const Cost row_bytes = sizeof(int64_t) * static_cast<double>(converter_.fetched.list().size());
    const Cost spared_row = costs::fetch_row + costs::fetch_byte * row_bytes + (has_index ? speeds.scan_row : 0);
    return count * (speeds.read_key + (has_index ? speeds.descend_index : 0)) < (1 - share) * rows * spared_row;
  }

  /// Whether the rows for some keys and those for the others, put together, are the rows for all. With no index, each
  /// statement would read the whole table.
  bool may_divide(const KeyFilter& filter) const {
    const std::optional<ColumnId> column = ordered_column(filter.subject);
    return converter_.input.traits().order.empty() && find_in_source<Union>(converter_.input).empty() && column &&
           leads_an_index(translator_, filter.input, *column);
  }

  // A test that keeps extra rows could keep one in two batches.
  bool add_batches(const KeyTests& tests, const KeyList& keys, size_t first, size_t count) {
    constexpr size_t most_statements = 200;
    if (count <= longest_list) {
      KeyTests own = tests;
      const KeyTest& test = own.insert_or_assign(&keys.filter(), keys.test(first, count)).first->second;
      const bool is_exact = keys.is_quick_to_write() || translator_.is_exact(std::get<Expr>(test));
      if (!is_exact || statements_.size() == most_statements) return false;
      if (add(own)) return true;
    }
    return count > 1 && add_batches(tests, keys, first, count / 2) &&
           add_batches(tests, keys, first + count / 2, count - count / 2);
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
