#include "adapters/opensearch/rows.h"
#include "adapters/opensearch/search.h"
#include "adapters/opensearch/values.h"
#include "adapters/row_stream.h"

namespace tufa::opensearch {
namespace {

class Groups final : public RowStream {
 public:
  Groups(Client& client, const ReadRequest& request)
      : RowStream(request),
        client_(client),
        search_(std::any_cast<const Search&>(request.native)),
        query_(Search::query_in(request.statement)) {
    const bool expects_pages = has_keys() && request.expected_rows >= static_cast<double>(search_.most_page_rows);
    fetch_first_page(expects_pages);
    if (has_more() && !expects_pages && client_.has_points_in_time()) fetch_first_page(true);
    is_of_one_moment_ = !has_more() || client_.has_points_in_time();
  }

 private:
  bool has_keys() const { return !search_.group_keys->empty(); }
  bool has_more() const { return has_keys() && std::ssize(buckets_) == search_.most_page_rows; }

  // A field has one value a document if it has as many values as documents.
  void fetch_first_page(bool frozen) {
    JsonFields counts;
    for (size_t i = 0; i < search_.singles.size(); ++i) {
      const std::string field = object_of("field", json_string(search_.singles[i]));
      counts.emplace_back(fmt::format("values{}", i), object_of("value_count", field));
      counts.emplace_back(fmt::format("holders{}", i), object_of("filter", object_of("exists", field)));
    }
    fetch({}, counts, frozen);
    total_ = page_.object("hits").object("total").integer("value");
    const JsonObject results = page_.object("aggregations");
    for (size_t i = 0; i < search_.singles.size(); ++i) {
      if (results.object(counts[2 * i].first).integer("value") >
          results.object(counts[2 * i + 1].first).integer("doc_count"))
        throw several_values(search_.singles[i]);
    }
  }

  void fetch(JsonFields composite, const JsonFields& aggregations, bool frozen) {
    const bool is_first = composite.empty();
    composite.emplace_back("size", std::to_string(search_.most_page_rows));
    JsonFields body = search_.body(query_, composite, aggregations);
    body.emplace_back("track_total_hits", is_first ? "true" : "false");
    page_ = client_.search(search_.index, std::move(body), frozen);
    buckets_ = has_keys() ? grouping().at("buckets").elements()
                          : std::vector{page_.find("aggregations").value_or(JsonValue("{}"))};
    next_bucket_ = 0;
  }

  JsonObject grouping() const { return page_.object("aggregations").at("groups"); }

  bool advance() override {
    if (next_bucket_ == buckets_.size() && has_more())
      fetch({{"after", std::string(grouping().at("after_key").text())}}, {}, true);
    if (next_bucket_ == buckets_.size()) {
      if (is_of_one_moment_ && counted_ != total_)
        throw SqlError(sqlstate::source_error, "the server counted {} documents, but {} in the groups", total_,
                       counted_);
      client_.end_read();
      return false;
    }
    bucket_ = buckets_[next_bucket_++];
    documents_ = has_keys() ? bucket_.integer("doc_count") : total_;
    counted_ += documents_;
    return true;
  }

  void append(size_t column, Vector& out) override {
    const auto& [function, field] = search_.outputs[column];
    if (field == nullptr) return out.append(documents_);
    if (function.empty()) {
      const size_t key = std::ranges::find(*search_.group_keys, field) - search_.group_keys->begin();
      return append_scalar(bucket_.object("key").at(name_at(key)), out);
    }
    const JsonObject result = bucket_.at(name_at(column));
    if (function == "count") return out.append(result.integer("value"));
    if (result.integer("count") == 0) return out.append_null();
    if (float_types.contains(field->type)) return append_scalar(result.at(function), out);

    auto number = [&](std::string_view name) { return parse_number<double>(result.text(name)); };
    const double terms = function == "sum" ? number("count") : 1;
    if (terms * std::max(std::abs(number("min")), std::abs(number("max"))) >= exact_integer_limit) {
      throw SqlError(sqlstate::source_schema_changed, R"(the field "{}" has grown too large for an exact {} there)",
                     printable(field->path), function)
          .with_hint("Run the query again, and Tufa will work it out itself.");
    }
    append_scalar(JsonValue(std::to_string(static_cast<int64_t>(number(function)))), out);
  }

  Client& client_;
  const Search& search_;
  const std::string query_;
  bool is_of_one_moment_ = false;
  int64_t total_ = 0;
  int64_t counted_ = 0;
  Answer page_;
  std::vector<JsonValue> buckets_;
  size_t next_bucket_ = 0;
  JsonObject bucket_;
  int64_t documents_ = 0;
};

}  // namespace

StreamPtr read_groups(Client& client, const ReadRequest& request) { return std::make_unique<Groups>(client, request); }

}  // namespace tufa::opensearch
