#include "adapters/files/settings.h"

#include "adapters/files/encoding.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::files {
namespace {

char read_character(const Option& option) {
  const std::string text = option.text() == "tab" ? "\t" : option.text();
  if (text.size() != 1 || !is_ascii(text) || contains(std::array{'\0', '\r', '\n'}, text[0]))
    option.fail("must be one ASCII character");
  return text[0];
}

std::pair<std::string, Type> read_column(const Option& option) {
  const Type type = option.sql_type();
  const TypeId element = element_of(type.id);
  if (element == TypeId::unknown || element == TypeId::bpchar || element >= TypeId::record)
    option.fail(fmt::format("a column of a file cannot be of type {}", type.to_string()));
  if (type.has_modifier() && element != TypeId::numeric && element != TypeId::varchar)
    option.fail("only numeric and varchar may have a size");
  return {option.name, type};
}

std::filesystem::path without_gz(const std::filesystem::path& file) {
  return equals_ignoring_case(file.extension().string(), ".gz") ? file.stem() : file.filename();
}

}  // namespace

const std::vector<std::string>& Settings::keys() {
  static const std::vector<std::string> keys{"format",    "encoding", "sample_rows",  "decimal_mark", "date_order",
                                             "delimiter", "quote",    "header_line",  "data_line",    "null_values",
                                             "pad_rows",  "totals",   "split_objects"};
  return keys;
}

Settings Settings::with(const Option& options) const {
  Settings own = *this;
  for (const Option& option : options.entries()) {
    const std::string& key = option.name;
    if (key == "format") own.format = static_cast<Format>(option.choice({"csv", "json"}));
    if (key == "encoding" && !Recoder::knows(own.encoding = option.text()))
      option.fail("is not an encoding that iconv knows", "iconv --list names them.");
    if (key == "sample_rows") own.sample_rows = option.value == "all" ? SIZE_MAX : option.integer(1, INT64_MAX);
    if (key == "decimal_mark") own.decimal_mark = option.choice({".", ","}) == 0 ? '.' : ',';
    if (key == "date_order") own.date_order = static_cast<DateOrder>(option.choice({"dmy", "mdy", "ymd"}));
    if (key == "columns") own.columns = map_to_vector(option.entries(), read_column);
    if (key == "delimiter") own.delimiter = read_character(option);
    if (key == "quote") own.quote = option.text().empty() ? std::nullopt : std::optional(read_character(option));
    if (key == "header_line") own.header_line = option.integer(0, INT32_MAX);
    if (key == "data_line") own.data_line = option.integer(1, INT32_MAX);
    if (key == "null_values") own.null_values = option.texts();
    if (key == "pad_rows") own.pads_rows = option.flag();
    if (key == "totals") own.skips_totals = option.choice({"keep", "skip"}) == 1;
    if (key == "split_objects") own.splits_objects = option.flag();
    if (own.delimiter && own.delimiter == own.quote) option.fail("the delimiter and the quote must differ");
  }
  return own;
}

std::optional<Format> format_by_name(const std::filesystem::path& file) {
  const std::string ending = to_lower(printable(without_gz(file).extension().string()));
  if (ending == ".csv" || ending == ".tsv") return Format::csv;
  if (ending == ".json" || ending == ".jsonl" || ending == ".ndjson") return Format::json;
  return std::nullopt;
}

std::string bare_name(const std::filesystem::path& file) { return without_gz(file).stem().string(); }

}  // namespace tufa::files
