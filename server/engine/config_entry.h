#pragma once

#include <toml++/toml.h>

#include "core/error.h"
#include "core/lists.h"
#include "core/names.h"
#include "server/engine/config.h"

// What the readers of the config file's sections share.

namespace tufa::config_file {

template <class... Args>
SqlError bad(fmt::format_string<Args...> format, Args&&... args) {
  return {sqlstate::config_file_error, format, std::forward<Args>(args)...};
}

/// Replaces each ${NAME} with that environment variable.
std::string expand_variables(std::string_view text);
void check_name(const std::string& name, std::string_view owner);

/// A value in the file, which knows where it stands.
class Entry {
 public:
  Entry(const toml::node& node, std::string name, std::string path, const std::string& file)
      : node_(&node), name_(std::move(name)), path_(std::move(path)), file_(&file) {}

  const std::string& name() const { return name_; }

  /// Runs `step`, and puts this entry's place in front of what it throws.
  template <class Step>
  auto check(Step step) const {
    try {
      return step();
    } catch (SqlError& error) {
      fail(std::move(error));
    }
  }

  /// In the order of the file.
  std::vector<Entry> children() const {
    if (!node_->is_table()) fail(bad("must be a table, as in [{}]", path_));
    std::vector<Entry> entries;
    for (auto&& [key, node] : *node_->as_table()) {
      std::string name(key.str());
      entries.emplace_back(node, name, path_.empty() ? name : path_ + "." + name, *file_);
    }
    std::ranges::sort(entries, {},
                      [](const Entry& entry) { return std::pair(entry.line(), entry.node_->source().begin.column); });
    return entries;
  }

  void allow_only(const std::vector<std::string>& keys) const {
    for (const Entry& child : children()) {
      if (contains(keys, child.name_)) continue;
      std::string hint = suggest(child.name_, keys);
      child.fail(
          bad("unknown key").with_hint(hint.empty() ? fmt::format("The keys here are {}.", join(keys, ", ")) : hint));
    }
  }

  std::optional<Entry> find(std::string_view key) const {
    std::vector<Entry> entries = children();
    auto found = std::ranges::find(entries, key, &Entry::name);
    return found == entries.end() ? std::nullopt : std::optional(*found);
  }

  std::string text() const {
    if (!node_->is_string()) fail(bad("must be a string in quotes"));
    return check([&] { return expand_variables(node_->as_string()->get()); });
  }

  int64_t integer(int64_t least, int64_t most) const {
    std::optional<int64_t> number = node_->value_exact<int64_t>();
    if (!number || *number < least || *number > most) fail(bad("must be a whole number from {} to {}", least, most));
    return *number;
  }

  bool flag() const { return or_fail(node_->value_exact<bool>(), "true or false"); }
  /// Its place among them.
  size_t choice(const std::vector<std::string>& words) const {
    const size_t place = std::ranges::find(words, text()) - words.begin();
    if (place == words.size()) fail(bad(R"(must be "{}")", join(words, R"(" or ")")));
    return place;
  }
  size_t size() const { return as_option().size(); }
  std::chrono::milliseconds time() const { return as_option().time(); }
  /// A relative one starts at the config file's folder.
  std::filesystem::path path() const { return std::filesystem::path(*file_).parent_path() / text(); }
  std::string file_content() const {
    const std::filesystem::path file = path();
    return check([&] { return read_whole_file(file); });
  }

  const std::string& file() const { return *file_; }
  bool is_table() const { return node_->is_table(); }
  bool is_list() const { return node_->is_array(); }
  std::vector<Entry> items() const {
    if (!is_list()) fail(bad("must be a list"));
    return map_to_vector(*node_->as_array(), [&](const toml::node& item) { return Entry(item, name_, path_, *file_); });
  }
  std::vector<std::string> texts() const { return map_to_vector(items(), &Entry::text); }

  Option as_option() const {
    Option option{.name = name_, .place = place()};
    if (is_table()) {
      option.children = map_to_vector(children(), &Entry::as_option);
    } else if (is_list()) {
      option.kind = Option::Kind::list;
      option.children = map_to_vector(items(), &Entry::as_option);
    } else {
      option.kind = node_->is_string() ? Option::Kind::text : Option::Kind::bare;
      if (node_->is_string()) option.value = text();
      if (node_->is_integer()) option.value = std::to_string(node_->as_integer()->get());
      if (node_->is_boolean()) option.value = flag() ? "true" : "false";
    }
    return option;
  }

  template <class T>
  T or_fail(std::optional<T> value, std::string_view expected) const {
    if (!value) fail(bad("must be {}", expected));
    return *value;
  }

  [[noreturn]] void fail(SqlError error) const {
    error.message = fmt::format("{}: {}", place(), error.message);
    error.state = sqlstate::config_file_error;
    error.offset.reset();  // It was in a view's text.
    throw SqlError(std::move(error));
  }

 private:
  uint32_t line() const { return node_->source().begin.line; }
  std::string place() const { return fmt::format("{}:{}: {}", *file_, line(), path_); }

  const toml::node* node_;
  std::string name_;
  std::string path_;
  const std::string* file_;
};

/// Its names are looked up only when it is used, so that a source which is down does not keep Tufa from starting.
SelectStatement read_select(const Entry& entry, const std::string& sql);
/// These two come after the views.
void read_materialized_view(const Entry& table, Config& config);
void read_lattice(const Entry& table, Config& config);
/// It comes after the users.
void read_server(const Entry& server, Config& config);
LogConfig read_log(const Entry& table);
/// It comes after the sources and the views.
User read_user(const Entry& table, const Config& config);

}  // namespace tufa::config_file
