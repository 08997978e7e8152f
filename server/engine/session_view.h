#pragma once

#include "server/engine/engine.h"
#include "server/engine/settings.h"

namespace tufa {

class Session;

/// What a statement sees of its session. It is fixed when the statement is given, though a cursor may run much later.
struct SessionView {
  Engine& engine;
  Session& session;
  std::shared_ptr<Setup> setup;
  Rights rights;
  std::shared_ptr<const Settings> settings;
  std::shared_ptr<const std::vector<View>> temporary_views;
  TimestampTz transaction_start{};
  TimestampTz statement_start{};
};

}  // namespace tufa
