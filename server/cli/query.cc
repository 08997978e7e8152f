#include <unistd.h>

#include <fstream>
#include <iostream>

#include "core/lists.h"
#include "core/types/text.h"
#include "server/cli/console.h"
#include "server/cli/line_editor.h"
#include "sql/script.h"

// `tufa query`: one request, a script, or a shell.

namespace tufa {
namespace {

/// Gathers lines, and runs each statement as soon as it is whole.
class Script {
 public:
  explicit Script(Console& console) : console_(console) {}

  bool is_within_a_statement() const {
    const ScriptParts parts = split_script(text_);
    return parts.has_more || !parts.ends.empty();
  }
  void clear() {
    text_.clear();
    line_ = 1;
  }

  /// It stops at the first that fails. With `may_wait`, a long statement may be run only some lines after its end.
  ExitStatus add(std::string_view line, bool may_wait) {
    text_ += line;
    if (line.find(';') == std::string_view::npos || (may_wait && text_.size() < next_look_)) return ExitStatus::success;
    const ExitStatus status = run(split_script(text_).ends);
    // A long statement may have a semicolon in each line's strings or comments.
    constexpr size_t long_statement = 4096;
    next_look_ = text_.size() > long_statement ? 2 * text_.size() : 0;
    return status;
  }

  /// The last statement needs no semicolon.
  ExitStatus finish() {
    ScriptParts parts = split_script(text_);
    if (parts.has_more) parts.ends.push_back(text_.size());
    return run(parts.ends);
  }

 private:
  ExitStatus run(const std::vector<size_t>& ends) {
    size_t start = 0;
    for (const size_t end : ends) {
      const std::string sql = text_.substr(start, end - start);
      if (const ExitStatus status = console_.run_statement(sql, line_); status != ExitStatus::success) return status;
      line_ += std::ranges::count(sql, '\n');
      start = end;
    }
    text_.erase(0, start);
    return ExitStatus::success;
  }

  Console& console_;
  std::string text_;
  size_t line_ = 1;  // Where that starts.
  size_t next_look_ = 0;
};

ExitStatus run_script(Console& console, std::istream& in, std::string_view name) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  Script script(console);
  bool is_first = true;
  for (std::string line; std::getline(in, line);) {
    if (std::exchange(is_first, false) && line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (const ExitStatus status = script.add(line + '\n', true); status != ExitStatus::success) return status;
  }
  if (!in.eof())
    throw SqlError(sqlstate::config_file_error, "cannot read {}: {}", name, std::generic_category().message(errno));
  return script.finish();
}

constexpr std::string_view shell_help =
    R"(End a statement with a semicolon. Ctrl-C cancels it, and Ctrl-R searches the history.
  \d            List the tables
  \d NAME       List a table's columns
  \format NAME  Print rows as table, csv or json
  \timing       Turn the times off or on
  \q            Leave)";

/// Returns false if it is one to leave.
bool obey(Console& console, std::string_view line) {
  const std::string_view command = line.substr(0, line.find_first_of(" \t;"));
  const std::string_view argument =
      trim_space(line.substr(command.size(), line.find_last_not_of(';') + 1 - command.size()));
  if (command == "\\q" || command == "quit" || command == "exit") return false;
  if (command == "\\timing") {
    console.shows_time = argument.empty() ? !console.shows_time : argument != "off";
    print_line(console.shows_time ? "Timing is on." : "Timing is off.");
  } else if (const auto format = output_format_named(argument); command == "\\format" && format) {
    console.style.format = *format;
  } else if (command == "\\d" && !argument.empty()) {
    console.run_statement(
        fmt::format("SELECT attname AS name, format_type(atttypid, atttypmod) AS type, NOT attnotnull AS nullable FROM "
                    "pg_attribute "
                    "WHERE attrelid = {}::text::regclass AND attnum > 0 ORDER BY attnum",
                    enquote(argument, '\'')));
  } else if (command == "\\d" || command == "\\dt") {
    console.run_statement(
        "SELECT table_schema AS source, table_name AS name FROM information_schema.tables "
        "WHERE table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, 2");
  } else {
    print_line(shell_help);
  }
  return true;
}

void run_shell(Console& console) {
  using Kind = LineEditor::Input::Kind;
  print_line(
      fmt::format("Answering as PostgreSQL {}. Type \\? for help.", printable(console.ask("SHOW server_version"))));
  LineEditor editor(console.signals());
  Script script(console);
  std::string entry;  // The lines since the last first prompt.
  for (;;) {
    const auto [kind, line] = editor.read(entry.empty() ? "tufa> " : "  ... ");
    if (kind != Kind::line) print_line(kind == Kind::interrupt ? "^C" : "");
    if (kind == Kind::end) return;
    const std::string_view words = trim_space(line);
    const bool is_command =
        words.starts_with('\\') || contains(std::array{"help", "quit", "quit;", "exit", "exit;"}, words);
    if (entry.empty() ? is_command : words == "\\q") {
      if (!obey(console, words)) return;
      editor.remember(std::string(words));
      continue;
    }
    entry += line;
    if (kind == Kind::line && script.add(line, false) == ExitStatus::success && script.is_within_a_statement())
      continue;
    if (!trim_space(entry).empty()) editor.remember(std::string(trim_space(entry)));
    entry.clear();
    script.clear();
  }
}

}  // namespace

ExitStatus query(const CommandOptions& options) {
  const bool reads_input = !options.sql && !options.script_file;
  const bool is_interactive = reads_input && isatty(STDIN_FILENO) != 0;
  if (reads_input && !is_interactive && !options.user.empty() && std::getenv("TUFA_PASSWORD") == nullptr) {
    throw SqlError(sqlstate::config_file_error, "the password cannot be asked for, since standard input has the SQL")
        .with_hint("Set TUFA_PASSWORD, or use --file.");
  }
  Console console(options, is_interactive);
  if (options.sql) return console.run_request(*options.sql);
  if (options.script_file) {
    std::ifstream file(*options.script_file, std::ios::binary);
    return run_script(console, file, *options.script_file);
  }
  if (!is_interactive) return run_script(console, std::cin, "standard input");
  run_shell(console);
  return ExitStatus::success;
}

}  // namespace tufa
