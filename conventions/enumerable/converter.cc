#include "conventions/cluster/delivery.h"
#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/spool.h"
#include "conventions/source_convention.h"
#include "conventions/table_access.h"
#include "core/error.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

class ConverterStream final : public Stream {
 public:
  ConverterStream(Execution& execution, const Converter& converter, const ColumnList& wanted)
      : execution_(execution),
        converter_(converter),
        source_(source_convention(*converter.input.traits().convention)),
        pick_(converter.fetched.list(), wanted) {
    // A join that opens its input again and again has no keys here, since the rows are read only once.
    for (const KeyFilter* filter : awaited_keys(converter.input)) {
      if (execution.shipped_keys.contains(filter->condition))
        cargo_.keys.emplace_back(filter, execution.shipped_keys.at(filter->condition));
    }
    for (const Shipment* shipment : find_in_source<Shipment>(converter.input)) {
      to_ship_.emplace_back(shipment, execution.open(shipment->input, shipment->sent.list()));
    }
    for (const Import* import : find_in_source<Import>(converter.input)) {
      if (import->endpoint == nullptr)
        to_upload_.emplace(import, execution.open(import->input, import->fetched.list()));
    }
    if (!to_ship_.empty())
      execution.loaders.emplace_back(loader_ = std::make_shared<std::function<void()>>([this] { load_shipments(); }));
    rows_ = execution.repeated_reads.contains(&converter) ? read_once_for_all(*execution.repeated_reads.at(&converter))
                                                          : read();
  }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = rows_->next();
    return batch ? std::optional(pick_(*batch)) : std::nullopt;
  }

 private:
  StreamPtr read() {
    ReadRequest request = source_.request(converter_, execution_.columns);
    request.expected_rows = execution_.expected_rows.at(&converter_);
    SourceReader::LateStatements late;
    if (execution_.defers_reads) late = [text = request.statement] { return std::vector{text}; };
    if (has_cargo(converter_))
      late = [this, deliveries = request.deliveries] {
        for (const std::shared_ptr<Delivery>& delivery : deliveries) load_upload(*delivery);
        load_shipments();  // Another shipment may need these rows before their turn.
        return source_.statements(converter_, execution_.columns, cargo_);
      };
    return execution_.sources.read(converter_, std::move(request), std::move(late));
  }

  StreamPtr read_once_for_all(std::weak_ptr<Spool>& shared) {
    std::shared_ptr<Spool> rows = shared.lock();
    if (rows == nullptr) shared = rows = std::make_shared<Spool>(execution_, read(), converter_.fetched.list());
    return std::make_unique<SpoolStream>(rows, rows->layout());
  }

  // All at once, since the rows may come from the same cluster, whose statements take turns.
  void load_upload(Delivery& delivery) {
    if (delivery.is_by_jdbc()) return;
    delivery.rows = std::make_unique<BatchStore>(execution_.memory, "rows for a cluster");
    const StreamPtr stream = std::move(to_upload_.extract(delivery.import).mapped());
    while (const std::optional<Batch> batch = stream->next()) {
      delivery.rows->push_back(*batch);
      if (delivery.rows->bytes() <= delivery.most_bytes) continue;
      SqlError error(sqlstate::program_limit_exceeded, R"(source "{}" would be sent more than its upload_limit)",
                     source_.source());
      error.source = source_.source();
      throw std::move(error).with_hint("Raise that, or let it read their source itself with share_login_with.");
    }
  }

  // An error in the data may be one that another plan would never come to.
  void load_shipments() try {
    constexpr size_t most_rows = 5000;
    if (to_ship_.empty()) return;
    for (const auto& [shipment, stream] : std::exchange(to_ship_, {})) {
      const ColumnList columns = shipment->sent.list();
      std::vector<std::vector<Value>>& rows = cargo_.rows[shipment];
      while (std::optional<Batch> batch = stream->next()) {
        if (rows.size() + batch->rows > most_rows) throw ShipmentFailed();
        for (size_t row = 0; row < batch->rows; ++row) {
          std::vector<Value>& values = rows.emplace_back();
          for (ColumnId id : columns)
            values.emplace_back(execution_.columns[id].type, batch->columns[values.size()], row);
        }
      }
    }
    source_.statements(converter_, execution_.columns,
                       {.rows = cargo_.rows});  // To learn now whether they can be sent.
  } catch (const SqlError& error) {
    if (error.state.error_class() == "21" || error.state.error_class() == "22") throw ShipmentFailed();
    throw;
  }

  Execution& execution_;
  const Converter& converter_;
  const SourceConvention& source_;
  ColumnPicker pick_;
  Cargo cargo_;
  std::vector<std::pair<const Shipment*, StreamPtr>> to_ship_;
  std::multimap<const Import*, StreamPtr> to_upload_;
  std::shared_ptr<std::function<void()>> loader_;
  StreamPtr rows_;
};

Cost converter_cost(const Converter& converter, double rows, Metadata& metadata) {
  const SourceSpeeds& speeds = source_convention(*converter.input.traits().convention).speeds();
  return cost_of_reading(converter.input, speeds, metadata) + costs::round_trip + speeds.start +
         rows * (speeds.give_row + costs::fetch_row + costs::fetch_byte * metadata.row_bytes(converter.fetched));
}

}  // namespace

// Each source brings its own rule.
void add_converter(Enumerable& engine) { engine.define<Converter, ConverterStream>(converter_cost); }

}  // namespace tufa
