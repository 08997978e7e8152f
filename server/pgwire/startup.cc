#include "server/pgwire/startup.h"

#include "core/types/scalar_text.h"

namespace tufa::pgwire {
namespace {

/// Splits at blanks. A backslash makes the next character an ordinary one.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_space(text[i])) {
      words.emplace_back();
    } else {
      words.back() += text[text[i] == '\\' && i + 1 < text.size() ? ++i : i];
    }
  }
  std::erase(words, "");
  return words;
}

std::vector<std::pair<std::string, std::string>> settings_in(std::string_view options) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (std::string_view word : words_of(options)) {
    if (word.starts_with("-c") || word.starts_with("--")) word.remove_prefix(2);
    if (word.empty()) continue;
    const size_t equals = word.find('=');
    if (equals == std::string_view::npos)
      throw SqlError(sqlstate::syntax_error, R"(option "{}" is not of the form -c name=value)", word);
    std::ranges::replace(settings.emplace_back(word.substr(0, equals), word.substr(equals + 1)).first, '-', '_');
  }
  return settings;
}

}  // namespace

Startup::Startup(BigEndianReader body) {
  for (std::string_view name = body.read_string(); !name.empty(); name = body.read_string()) {
    const std::string_view value = body.read_string();
    check_text(value);
    if (name.starts_with("_pq_.")) {
      unknown_options.emplace_back(name);
    } else if (name == "user" || name == "database") {
      (name == "user" ? login.user : login.database) = truncate_name(value);
    } else if (name == "options") {
      const auto given = settings_in(value);
      settings.insert(settings.begin(), given.begin(), given.end());
    } else if (name != "replication") {
      settings.emplace_back(name, value);
    } else if (value == "database" || parse_bool(value)) {
      throw not_supported("replication");
    }
  }
  if (login.user.empty()) throw SqlError(sqlstate::invalid_authorization, "no user name specified in startup packet");
  if (login.database.empty()) login.database = login.user;
}

}  // namespace tufa::pgwire
