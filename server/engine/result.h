#pragma once

#include <string>
#include <vector>

#include "core/batch.h"
#include "core/types/time_zone.h"
#include "optimizer/explain.h"

namespace tufa {

struct ResultColumn {
  std::string name;
  Type type;
};

struct Result {
  std::string command;  // "SELECT", "SET" and so on.
  std::vector<ResultColumn> columns;
  StreamPtr rows;         // Null for a command that gives none.
  TimeZone time_zone;     // In which to print a timestamptz.
  uint64_t query_id = 0;  // As in the comment on each statement that a source is sent.
  std::function<Traffic()> traffic = [] { return Traffic(); };  // So far. Call it only while `rows` lives.

  std::optional<Batch> next() const { return rows != nullptr ? rows->next() : std::nullopt; }
};

/// A result whose columns are all text.
Result text_result(std::string command, const std::vector<std::string>& names,
                   const std::vector<std::vector<std::string>>& rows);

}  // namespace tufa
