#include "adapters/splunk/settings.h"

#include "core/types/text.h"

namespace tufa::splunk {
namespace {

TableColumn read_column(const Option& option) {
  const Type type = option.sql_type();
  const TypeId element = element_of(type.id);
  if (element == TypeId::unknown || element == TypeId::bpchar || element >= TypeId::record || type.has_modifier())
    option.fail(fmt::format("a field cannot be of type {}", type.to_string()), "No type here may have a size.");
  if (option.name.starts_with("tufa_")) option.fail("is a name that Tufa's searches use for their own fields");
  if (option.name == time_field && type.id != TypeId::timestamptz) option.fail("must be timestamptz");
  return {.name = option.name, .type = type};
}

DeclaredTable read_table(const Option& option) {
  option.allow_only({"index", "search", "columns", "rows"});
  const Option* index = option.find("index");
  const Option* columns = option.find("columns");
  // With none named, a filter on the field `index` could reach into any other.
  if (index == nullptr || index->texts().empty()) option.fail("names no index");
  if (columns == nullptr || columns->entries().empty())
    option.fail("has no columns", R"(Declare them, as in columns = { _time = "timestamptz", host = "text" }.)");
  DeclaredTable table{.indexes = index->texts(), .columns = map_to_vector(columns->entries(), read_column)};
  for (const std::string& name : table.indexes) {
    if (name.empty() || !std::ranges::all_of(name, [](char c) {
          return is_letter(c) || is_digit(c) || contains(std::string_view("_-*"), c);
        }))
      index->fail("may have only letters, digits, _, - and *");
  }
  if (const Option* search = option.find("search")) table.search = trim_space(search->text());
  if (const Option* rows = option.find("rows")) table.rows = rows->integer(0, INT64_MAX);
  return table;
}

std::vector<std::string> url_keys() { return concatenated(ClientTls::keys, {"harmless_warnings"}); }

}  // namespace

std::vector<std::string> Settings::keys() { return concatenated(url_keys(), {"tables"}); }

Settings::Settings(const SourceConfig& config) {
  constexpr uint16_t usual_port = 8089;
  url = Url::parse(config.url, usual_port, "splunk://user:password@host:port");
  if (!url.path.empty()) url.fail("has a path");
  const Option options = all_options(config.options, url.options, url_keys());
  tls = ClientTls::from(options, config.base_directory);
  if (options.find("tls") == nullptr) tls.mode = ClientTls::Mode::verified;
  if (const Option* option = options.find("harmless_warnings")) harmless_warnings = option->texts();
  if (const Option* option = options.find("tables")) {
    for (const Option& table : option->entries()) tables.emplace(table.name, read_table(table));
  }
}

}  // namespace tufa::splunk
