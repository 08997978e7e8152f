#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The process's log, on standard error. Nothing is written until it is configured, so a library's user gets none.

namespace tufa {

enum class LogLevel : uint8_t { info, warning, error };

struct LogConfig {
  bool operator==(const LogConfig&) const = default;

  bool is_json = false;
  LogLevel level = LogLevel::info;
  bool audits = false;
  std::chrono::milliseconds slow_query{0};  // Zero for none.
};

struct LogField {
  std::string_view name;
  std::variant<std::string_view, uint64_t, double> value;
};

/// It may be called again at any time.
void configure_log(const LogConfig& config);
LogConfig log_config();

/// What comes from a client belongs in a field, which keeps any bytes on one line and within its quotes.
void write_log(LogLevel level, std::string_view message, const std::vector<LogField>& fields = {});
/// For a line that was asked for by a key of its own, and so is written whatever the least level is.
void write_log_always(LogLevel level, std::string_view message, const std::vector<LogField>& fields = {});

}  // namespace tufa
