#include "server/cli/console.h"

#include <absl/cleanup/cleanup.h>
#include <sys/stat.h>
#include <unistd.h>

#include <iostream>

#include "core/value.h"
#include "server/engine/config.h"
#include "sql/statement.h"

namespace tufa {
namespace {

/// A line on the terminal that is rewritten while a query takes long.
class ProgressLine {
 public:
  static bool is_wanted() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
  }

  void show(const QueryProgress& progress) {
    const std::scoped_lock lock(mutex_);
    if (has_ended_ || progress.elapsed < std::chrono::seconds(1)) return;
    is_shown_ = true;
    write(fmt::format("query {}: {:.0f} s, {} from sources ({:.1f} MB), {} out", progress.id,
                      std::chrono::duration<double>(progress.elapsed).count(), counted(progress.source_rows, "row"),
                      static_cast<double>(progress.source_bytes) / 0x1p20, progress.rows));
  }

  void end() {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    if (std::exchange(is_shown_, false)) write("");
  }

 private:
  // Not through std::cerr, which would flush std::cout under the thread that is printing rows.
  static void write(const std::string& text) { std::fputs(("\r" + text + "\x1b[K").c_str(), stderr); }

  std::mutex mutex_;
  bool is_shown_ = false;
  bool has_ended_ = false;
};

/// What goes into a pipe may reach the terminal too.
bool rows_may_reach_terminal() {
  struct stat about {};
  return isatty(STDOUT_FILENO) != 0 || fstat(STDOUT_FILENO, &about) != 0 || S_ISFIFO(about.st_mode);
}

}  // namespace

Console::Console(const CommandOptions& options, bool is_interactive)
    : style(options.output), shows_time(options.shows_time || is_interactive) {
  signals_.let_through();  // A password may be asked for.
  const std::optional<Gateway> gateway = options.server.empty() ? std::nullopt : std::optional(options.gateway());
  signals_.hold();
  std::thread([signals = signals_, shared = interruptions_, is_interactive] {
    for (;;) {
      const int signal = signals.wait();
      const std::scoped_lock lock(shared->mutex);
      if (shared->running ? !shared->running->request_stop() : !is_interactive || signal != SIGINT)
        std::_Exit(128 + signal);
    }
  }).detach();
  runner_ = gateway ? runner_on_server(*gateway) : runner_in_process(options.config());
}

std::stop_token Console::begin() {
  const std::scoped_lock lock(interruptions_->mutex);
  return interruptions_->running.emplace().get_token();
}

void Console::end() {
  const std::scoped_lock lock(interruptions_->mutex);
  interruptions_->running.reset();
}

ExitStatus Console::run_request(const std::string& sql) { return attend(sql, 1, false); }

ExitStatus Console::run_statement(const std::string& sql, size_t first_line) { return attend(sql, first_line, true); }

std::string Console::ask(const std::string& sql) {
  const absl::Cleanup ending = [&] { end(); };
  std::string answer;
  runner_->run(sql, {begin(), print_warning}, [&](const Result& result) {
    while (const std::optional<Batch> batch = result.next())
      answer = Value(result.columns[0].type, batch->columns[0], 0).to_string();
  });
  return answer;
}

ExitStatus Console::attend(const std::string& sql, size_t first_line, bool is_of_a_series) {
  const auto start = std::chrono::steady_clock::now();
  ProgressLine progress;
  std::vector<std::string> warnings;
  bool is_stream = false;
  Onlooker onlooker{
      begin(), [&](const std::string& message) { is_stream ? print_warning(message) : warnings.push_back(message); }};
  const absl::Cleanup ending = [&] { end(); };
  if (ProgressLine::is_wanted()) onlooker.progress = [&](const QueryProgress& news) { progress.show(news); };
  auto print = [&](const Result& result) {
    is_stream = result.is_stream;
    if (rows_may_reach_terminal()) progress.end();
    if (!is_of_a_series || !result.columns.empty() || gives_rows(parse(sql).at(0)))
      return print_result(std::cout, result, style);
    result.next();  // A gateway has yet to say that it has ended well.
  };
  try {
    is_of_a_series ? runner_->run_next(sql, onlooker, print) : runner_->run(sql, onlooker, print);
  } catch (const std::exception&) {
    progress.end();
    const SqlError error = current_error();
    print_error(std::cerr, error, sql, first_line);
    return onlooker.stop.stop_requested() ? ExitStatus::interrupted : exit_status_for(error);
  }
  progress.end();
  std::ranges::for_each(warnings, print_warning);
  if (shows_time) {
    std::cerr << fmt::format(
        "Time: {:.1f} ms\n",
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return onlooker.stop.stop_requested() ? ExitStatus::interrupted : ExitStatus::success;
}

}  // namespace tufa
