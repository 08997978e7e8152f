#include "server/catalog/row_sink.h"

#include <cassert>

#include "core/text_format.h"
#include "server/catalog/system_tables.h"

namespace tufa {
namespace {

Cell::Content default_for(const Table& table, const TableColumn& column) {
  if (column.nullable) return {};
  if (column.name == "tableoid") return static_cast<int64_t>(oid_of_system_table(table));
  if (column.name == "xmin") return int64_t{2};  // As of a row that all can see.
  const TypeCategory category = info(column.type.id).category;
  if (category == TypeCategory::number || category == TypeCategory::boolean || column.type.id == TypeId::xid)
    return int64_t{0};
  return is_array(column.type.id) ? "{}" : "";
}

void append_number(int64_t number, Vector& out, const Environment& environment) {
  if (is_object_name(out.type()))
    return out.append(pack_object_name(out.type(), static_cast<Oid>(number), environment.occasion().objects));
  with_native_type(out.type(), [&]<class T>(const T&) {
    if constexpr (std::is_arithmetic_v<T> || std::same_as<T, Oid>) {
      out.append(static_cast<T>(number));
    } else {
      parse_into(out, std::to_string(number), environment);
    }
  });
}

}  // namespace

RowSink::RowSink(ReadRequest request, Environment environment, std::shared_ptr<MemoryPool> memory)
    : request_(std::move(request)), environment_(std::move(environment)), memory_(std::move(memory), "a system table") {
  for (const ColumnInfo& column : request_.columns) {
    defaults_.push_back(default_for(*request_.tables[0], *column.origin));
    vectors_.emplace_back(column.type.id);
  }
}

void RowSink::match_columns(std::initializer_list<Cell> cells) {
  last_columns_ = map_to_vector(cells, &Cell::column);
  for (const char* name : last_columns_)
    assert(std::ranges::count(request_.tables[0]->columns, name, &TableColumn::name) == 1);
  cell_of_column_ = map_to_vector(request_.columns, [&](const ColumnInfo& column) {
    const auto found = std::find(last_columns_.begin(), last_columns_.end(), column.origin->name);
    return found == last_columns_.end() ? std::nullopt : std::optional<size_t>(found - last_columns_.begin());
  });
}

void RowSink::add(std::initializer_list<Cell> cells) {
  if (!std::ranges::equal(cells, last_columns_, {}, &Cell::column)) match_columns(cells);
  for (size_t i = 0; i < vectors_.size(); ++i)
    append(cell_of_column_[i] ? std::data(cells)[*cell_of_column_[i]].content : defaults_[i], vectors_[i]);
  if (++rows_ == max_batch_rows) finish_batch();
}

void RowSink::append(const Cell::Content& content, Vector& out) const {
  auto append_one = [&]<class T>(const T& value) {
    if constexpr (std::same_as<T, std::monostate>) {
      out.append_null();
    } else if constexpr (std::same_as<T, int64_t>) {
      append_number(value, out, environment_);
    } else if constexpr (std::same_as<T, double>) {
      out.append(static_cast<float>(value));
    } else if constexpr (std::same_as<T, char>) {
      out.append(Text(&value, 1));
    } else if constexpr (std::same_as<T, std::string_view>) {
      // A source's name may be longer than PostgreSQL's, and its comments may be any bytes.
      if (info(out.type()).category != TypeCategory::string) return parse_into(out, value, environment_);
      is_valid_text(value) ? out.append(value) : out.append(printable(value));
    } else if constexpr (std::same_as<T, TimestampTz>) {
      out.append(value);
    } else {
      out.append(value->pack());
    }
  };
  std::visit(append_one, content);
}

void RowSink::finish_batch() {
  std::vector<Vector> fresh = map_to_vector(vectors_, [](const Vector& vector) { return Vector(vector.type()); });
  batches_.push_back(Batch::of(std::exchange(vectors_, std::move(fresh)), std::exchange(rows_, 0)));
  memory_.resize(memory_.bytes() + batches_.back().heap_bytes());
}

std::optional<Batch> RowSink::next() {
  if (rows_ > 0) finish_batch();
  if (batches_.empty()) return std::nullopt;
  Batch batch = std::move(batches_.front());
  batches_.pop_front();
  memory_.resize(memory_.bytes() - batch.heap_bytes());
  return batch;
}

}  // namespace tufa
