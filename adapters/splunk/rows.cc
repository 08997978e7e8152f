#include "adapters/splunk/rows.h"

#include "adapters/row_stream.h"
#include "adapters/splunk/search.h"
#include "core/datum.h"
#include "core/text_format.h"

namespace tufa::splunk {
namespace {

bool mentions(const std::string& text, std::string_view part) {
  return to_lower(text).find(to_lower(part)) != std::string::npos;
}

// A search for 7 does not find 007, so to read that as 7 would make the answer depend on what is pushed.
void check_plain_integer(std::string_view text) {
  if (std::to_string(parse_number<int64_t>(text)) == text) return;
  throw SqlError(sqlstate::invalid_text_representation, R"("{}" is not how Splunk would search for an integer)", text)
      .with_hint("Declare the column as numeric or as text.");
}

void append_scalar(JsonValue value, Vector& out) {
  static const Environment utc;
  const std::optional<std::string> text = value.as_text();
  if (!text || (text->empty() && !text_types.contains(out.type()))) return out.append_null();
  check_text(*text);
  if (integer_types.contains(out.type())) check_plain_integer(*text);
  parse_into(out, *text, utc);
}

void append_time(JsonValue seconds, Vector& out) {
  const Numeric micros = Numeric::parse(seconds.as_text().value_or("")) * Numeric(micros_per_second);
  out.append(checked_timestamptz(Int128{micros.to_int64().value_or(INT64_MIN)} + unix_epoch_days * micros_per_day));
}

void append_field(JsonValue value, Vector& out) {
  const std::vector<JsonValue> values = value.kind() == JsonValue::Kind::array ? value.elements() : std::vector{value};
  if (values.empty()) return out.append_null();
  if (!is_array(out.type())) {
    if (values.size() == 1) return append_scalar(values[0], out);
    throw SqlError(sqlstate::data_exception, "an event has {} values for it", values.size())
        .with_hint(fmt::format("Declare the column as {}[].", info(out.type()).sql_name));
  }
  Vector items(element_of(out.type()));
  const std::vector<Datum> datums = map_to_vector(values, [&](JsonValue each) {
    append_scalar(each, items);
    return Datum::at(items, items.size() - 1);
  });
  out.append(ArrayValue::of(items.type(), datums).pack());
}

class Rows final : public RowStream {
 public:
  Rows(Client& client, const Settings& settings, const ReadRequest& request)
      : RowStream(request),
        client_(client),
        settings_(settings),
        fields_(std::any_cast<const std::vector<std::string>&>(request.native)),
        id_(client.start_search(request.statement)) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() override {
    if (!has_ended_) client_.cancel_search(id_);
  }

 private:
  // A preview repeats rows, and has a last row of its own.
  bool advance() override {
    while (const std::optional<std::string_view> text = next_line()) {
      if (trim_space(*text).empty()) continue;
      const JsonObject line = parse_answer(*text);
      for (const JsonValue message : line.list("messages")) heed(message);
      const std::optional<JsonValue> result = line.find("result");
      if (line.text("preview") == "true" || (!result && !line.find("lastrow"))) continue;
      is_complete_ = line.text("lastrow") == "true";
      if (!result) continue;
      row_ = result;
      return true;
    }
    if (!is_complete_) throw SqlError(sqlstate::connection_failure, "the search ended before its last row");
    return false;
  }

  void append(size_t column, Vector& out) override {
    static const std::string time = name_in_rows(std::string(time_field));
    const std::optional<JsonValue> value = row_.find(fields_[column]);
    if (!value) return out.append_null();
    fields_[column] == time ? append_time(*value, out) : append_field(*value, out);
  }

  // Splunk tells of a peer that is down, or of a limit that it has met, only in a warning or less.
  void heed(const JsonObject& message) const {
    const std::string type = message.text("type");
    const std::string text = message.text("text");
    auto is_in_it = [&](std::string_view part) { return mentions(text, part); };
    const bool is_chatter = (type == "INFO" || type == "DEBUG") &&
                            std::ranges::none_of(std::array{"finalized", "incomplete", "truncated"}, is_in_it);
    const bool is_failure = type == "FATAL" || type == "ERROR";
    if (is_chatter || (!is_failure && std::ranges::any_of(settings_.harmless_warnings, is_in_it))) return;
    throw SqlError(sqlstate::source_error, "{}", printable(text))
        .with_hint(is_failure ? ""
                              : "If no rows are missing when Splunk says so, put a part of it in harmless_warnings.");
  }

  std::optional<std::string_view> next_line() {
    constexpr size_t longest_megabytes = 64;
    size_t end = text_.find('\n', start_);
    while (end == std::string::npos && !has_ended_) {
      text_.erase(0, std::exchange(start_, 0));
      const size_t searched = text_.size();
      if (searched > longest_megabytes << 20)
        throw SqlError(sqlstate::program_limit_exceeded, "a row is larger than {} MB", longest_megabytes);
      has_ended_ = !client_.http().read_more(text_);
      end = text_.find('\n', searched);
    }
    if (start_ >= text_.size()) return std::nullopt;
    end = std::min(end, text_.size());
    const size_t start = std::exchange(start_, end + 1);
    return std::string_view(text_).substr(start, end - start);
  }

  Client& client_;
  const Settings& settings_;
  const std::vector<std::string>& fields_;
  std::string id_;
  std::string text_;  // It has been read up to `start_`.
  size_t start_ = 0;
  JsonObject row_;
  bool has_ended_ = false;
  bool is_complete_ = false;
};

}  // namespace

StreamPtr read_rows(Client& client, const Settings& settings, const ReadRequest& request) {
  return std::make_unique<Rows>(client, settings, request);
}

}  // namespace tufa::splunk
