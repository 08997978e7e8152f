#include "adapters/opensearch/rows.h"
#include "adapters/opensearch/search.h"
#include "adapters/opensearch/values.h"
#include "adapters/row_stream.h"

namespace tufa::opensearch {
namespace {

constexpr int64_t first_page_rows = max_batch_rows;

SqlError not_kept(std::string_view what) { return {sqlstate::source_error, "the mapping does not keep {}", what}; }

class Documents final : public RowStream {
 public:
  Documents(Client& client, const ReadRequest& request)
      : RowStream(request),
        client_(client),
        search_(std::any_cast<const Search&>(request.native)),
        body_(search_.body(Search::query_in(request.statement))),
        page_rows_(std::min(first_page_rows, search_.most_page_rows)) {
    for (const auto& [function, field] : search_.outputs) {
      if (field->is_lost) throw not_kept(fmt::format(R"("{}" in _source)", printable(field->path)));
    }
    // Counting turns off the shortcuts that a server takes in sorting, some of which lose missing values.
    if (search_.limit) {
      take(client_.search(search_.index, with({{"track_total_hits", search_.sort.empty() ? "false" : "true"}}), false));
      total_ = search_.sort.empty() ? std::ssize(hits_) : std::min(*search_.limit, total_in_page());
      return;
    }
    const JsonFields first_page{{"size", std::to_string(page_rows_)}, {"track_total_hits", "true"}};
    // A few rows need nothing to be held on the server.
    if (request.expected_rows <= static_cast<double>(page_rows_)) {
      take(client_.search(search_.index, with(first_page), false));
      if (total_ = total_in_page(); total_ == std::ssize(hits_)) return;
    }
    const JsonFields body = with(concatenated(first_page, {paging_order()}));
    take(client_.has_points_in_time() ? client_.search(search_.index, body, true)
                                      : client_.start_scroll(search_.index, body));
    total_ = total_in_page();
  }

 private:
  JsonFields with(const JsonFields& more) const { return concatenated(body_, more); }
  JsonFields::value_type paging_order() const {
    return {"sort", client_.has_points_in_time() ? R"(["_doc","_shard_doc"])" : R"(["_doc"])"};
  }
  int64_t total_in_page() const { return page_.object("hits").object("total").integer("value"); }

  void take(Answer page) {
    page_ = std::move(page);
    hits_ = page_.object("hits").at("hits").elements();
    next_hit_ = 0;
  }

  // Documents may be of any size, so the next page goes by the bytes of the last.
  void turn_page() {
    constexpr int64_t wanted_bytes = 4 << 20;
    if (!client_.has_points_in_time()) return take(client_.scroll_on());
    page_rows_ =
        std::clamp<int64_t>(wanted_bytes * std::ssize(hits_) / std::ssize(*page_.owner), 1, search_.most_page_rows);
    take(client_.search(search_.index,
                        with({{"size", std::to_string(page_rows_)},
                              {"track_total_hits", "false"},
                              paging_order(),
                              {"search_after", std::string(hit_.at("sort").text())}}),
                        true));
  }

  bool advance() override {
    if (next_hit_ == hits_.size() && given_ < total_ && !hits_.empty() && !search_.limit) turn_page();
    if (next_hit_ == hits_.size()) {
      if (given_ != total_)
        throw SqlError(sqlstate::source_error, "the server counted {} documents, but gave {}", total_, given_);
      client_.end_read();
      return false;
    }
    hit_ = hits_[next_hit_++];
    ++given_;
    fields_ = hit_.object("fields");
    document_.reset();
    for (const std::string& path : search_.singles) {
      if (fields_.list(path).size() > 1) throw several_values(path);
    }
    return true;
  }

  void append(size_t column, Vector& out) override {
    const Field& field = *search_.outputs[column].field;
    switch (field.origin) {
      case Field::Origin::doc_values:
      case Field::Origin::parsed: return append_listed(field, fields_.list(field.path), out);
      case Field::Origin::id:
      case Field::Origin::index_name: return append_scalar(hit_.at(field.path), out);
      case Field::Origin::source:
        return append_from_document(field, document_ ? *document_ : document_.emplace(source()), out);
      case Field::Origin::document: break;
    }
    check_text(source().text());
    out.append(source().canonical());
  }

  JsonValue source() const {
    if (const std::optional<JsonValue> document = hit_.find("_source")) return *document;
    throw not_kept("_source");
  }

  Client& client_;
  const Search& search_;
  const JsonFields body_;
  int64_t page_rows_;
  int64_t total_ = 0;
  int64_t given_ = 0;
  Answer page_;
  std::vector<JsonValue> hits_;
  size_t next_hit_ = 0;
  JsonObject hit_;
  JsonObject fields_;
  std::optional<JsonObject> document_;
};

}  // namespace

StreamPtr read_documents(Client& client, const ReadRequest& request) {
  return std::make_unique<Documents>(client, request);
}

}  // namespace tufa::opensearch
