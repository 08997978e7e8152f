#include "server/monitor/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <atomic>

#include "core/types/text.h"
#include "server/engine/result.h"

namespace tufa {
namespace {

// Each is read by itself, since every query asks, and a line under half of a new configuration does no harm.
std::atomic<bool> is_configured = false;
std::atomic<bool> is_json = false;
std::atomic<LogLevel> least_level = LogLevel::info;
std::atomic<bool> audits = false;
std::atomic<std::chrono::milliseconds> slow_query = std::chrono::milliseconds(0);

// Never destroyed, like the workers that use them. All such sinks share one lock.
spdlog::logger* make_logger(const char* pattern) {
  auto* logger = new spdlog::logger("tufa", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern(pattern);
  return logger;
}

/// As a JSON value. It escapes what JSON need not but a terminal would obey, or a reader take for the end of a line.
std::string literal(const LogField& field) {
  if (const auto* count = std::get_if<uint64_t>(&field.value)) return std::to_string(*count);
  if (const auto* amount = std::get_if<double>(&field.value)) return fmt::format("{:.3f}", *amount);
  const std::string quoted = json_string(as_valid_text(std::get<std::string_view>(field.value)));
  std::string escaped;
  for (std::string_view rest = quoted; !rest.empty();) {
    const char* start = rest.data();
    const int32_t code = take_code_point(rest);
    const bool is_control = (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
    is_control ? escaped += fmt::format("\\u{:04x}", code) : escaped.append(start, rest.data());
  }
  return escaped;
}

}  // namespace

void configure_log(const LogConfig& config) {
  is_json = config.is_json;
  least_level = config.level;
  audits = config.audits;
  slow_query = config.slow_query;
  is_configured = true;
}

LogConfig log_config() { return {is_json, least_level, audits, slow_query}; }

void write_log(LogLevel level, std::string_view message, const std::vector<LogField>& fields) {
  if (level >= least_level) write_log_always(level, message, fields);
}

void write_log_always(LogLevel level, std::string_view message, const std::vector<LogField>& fields) {
  if (!is_configured) return;
  static auto* const as_text = make_logger("%Y-%m-%dT%H:%M:%S.%e%z %l %v");
  static auto* const as_json = make_logger(R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z","level":"%l","message":%v})");
  constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  const bool writes_json = is_json;
  std::string line = writes_json ? literal({"", message}) : printable(message);
  for (const LogField& field : fields) {
    line += writes_json ? fmt::format(R"(,"{}":)", field.name) : fmt::format(" {}=", field.name);
    line += literal(field);
  }
  (writes_json ? as_json : as_text)->log(levels.at(static_cast<size_t>(level)), spdlog::string_view_t(line));
}

}  // namespace tufa
