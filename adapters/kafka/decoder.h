#pragma once

#include "adapters/kafka/client.h"
#include "core/types/json.h"

namespace tufa::kafka {

/// Makes rows of messages.
class Decoder {
 public:
  /// Where malformed messages are skipped it checks all columns, so that each query skips the same ones.
  Decoder(const DeclaredTable& table, const std::vector<std::string>& wanted, bool needs_event_time);

  /// Adds a row, unless the message is malformed. It then returns what is wrong if such are skipped, and else throws
  /// that.
  std::optional<SqlError> add(const rd_kafka_message_t& message);
  /// Of the last row.
  int64_t event_time() const { return values_[*event_time_].get<int64_t>(rows_ - 1); }
  void drop_last_row() { kept_.pop_back(); }

  bool is_full() const;
  /// The rows so far, if there are any.
  std::optional<Batch> take();

 private:
  size_t add_column(const std::string& name);
  void find_fields(std::string_view text);
  void append(size_t column, const rd_kafka_message_t& message);
  void append_field(JsonValue value, Vector& out) const;
  SqlError fault(SqlError error, const rd_kafka_message_t& message, std::optional<size_t> column) const;

  const DeclaredTable& table_;
  size_t wanted_count_;
  std::vector<const TableColumn*> columns_;  // The wanted ones first.
  std::vector<Place> places_;
  std::optional<size_t> event_time_;
  std::vector<Vector> values_;
  std::vector<uint32_t> kept_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  // Of the message in hand.
  std::vector<JsonValue> parts_;
  std::vector<std::optional<JsonValue>> fields_;
};

/// As in "the message at offset 7 of partition 0 of topic "orders"".
std::string name_of(const rd_kafka_message_t& message);

}  // namespace tufa::kafka
