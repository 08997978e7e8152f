#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/source_convention.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

class ConverterStream final : public Stream {
 public:
  ConverterStream(Execution& execution, const Converter& converter, const ColumnList& wanted)
      : pick_(converter.fetched.list(), wanted) {
    const auto& source = dynamic_cast<const SourceConvention&>(*converter.input.traits().convention);
    rows_ = execution.sources.read(source.request(converter, execution.columns));
  }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = rows_->next();
    return batch ? std::optional(pick_(*batch)) : std::nullopt;
  }

 private:
  ColumnPicker pick_;
  StreamPtr rows_;
};

Cost converter_cost(const Converter& converter, double rows, Metadata& metadata) {
  return costs::round_trip + rows * (costs::fetch_row + costs::fetch_byte * metadata.row_bytes(converter.fetched));
}

}  // namespace

// Each source brings its own rule.
void add_converter(Enumerable& engine) { engine.define<Converter, ConverterStream>(converter_cost); }

}  // namespace tufa
