#include "adapters/distribution_builder.h"

#include "core/error.h"
#include "core/lists.h"

namespace tufa {

void DistributionBuilder::add(std::vector<Distribution::Point>& points, std::string_view text, double share) const {
  try {
    points.push_back({Value::parse(type_, text), share});
  } catch (const SqlError&) {
    return;
  }
}

void DistributionBuilder::add_common(std::string_view text, double share) { add(made_.common, text, share); }

void DistributionBuilder::add_bound(std::string_view text, double share_so_far) {
  add(made_.cumulative, text, share_so_far);
}

void DistributionBuilder::add_even_bounds(const std::vector<std::string>& texts) {
  double rest = 1 - *made_.null_share;
  for (const Distribution::Point& common : made_.common) rest -= common.share;
  for (size_t i = 0; texts.size() > 1 && i < texts.size(); ++i)
    add_bound(texts[i], rest * static_cast<double>(i) / static_cast<double>(texts.size() - 1));
}

// The source may have put text in another order. The shares stay in theirs.
Distribution DistributionBuilder::finish() {
  std::vector<Value> bounds = map_to_vector(made_.cumulative, &Distribution::Point::value);
  std::ranges::sort(bounds, [](const Value& a, const Value& b) { return a.compare(b) < 0; });
  for (size_t i = 0; i < bounds.size(); ++i) made_.cumulative[i].value = bounds[i];
  return std::move(made_);
}

}  // namespace tufa
