#include "server/cli/runner.h"

#include "adapters/registry.h"
#include "server/allocation_ceiling.h"
#include "server/engine/session.h"

namespace tufa {
namespace {

class LocalRunner final : public Runner {
 public:
  explicit LocalRunner(const Config& config)
      : engine_(std::make_shared<Engine>(config, builtin_adapters())), session_(engine_) {}

  void run(const std::string& sql, const Onlooker& onlooker, const Consumer& consume) override {
    const Cancellation cancellation;
    const std::stop_callback on_stop(onlooker.stop, [&] { cancellation.cancel(); });
    session_.on_lull = [&] {
      for (const Notice& notice : session_.take_notices())
        onlooker.warn(with_detail(notice.about.message, notice.about.detail));
    };
    try {
      const AllocationCeiling ceiling(*engine_->memory());
      std::optional<ProgressWatch> watch;
      if (onlooker.progress != nullptr)
        watch.emplace(session_.backend(), Onlooker::progress_interval, onlooker.progress);
      consume(session_.execute(session_.prepare(sql, cancellation), {}, cancellation));
      session_.prepare_to_end(cancellation);
    } catch (const std::exception&) {
      session_.report_error(sql);
      session_.transaction().fail();
      throw;
    }
    for (const Notice& notice : session_.take_notices()) onlooker.warn(notice.about.message);
  }

 private:
  std::shared_ptr<Engine> engine_;
  Session session_;
};

template <class... Kinds>
bool is_one_of(const Statement& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

/// Each call is a session of its own, so the statements that have shaped the session are sent again before each.
class ServerRunner final : public Runner {
 public:
  explicit ServerRunner(Gateway gateway) : client_(std::move(gateway)) {}

  void run(const std::string& sql, const Onlooker& onlooker, const Consumer& consume) override {
    consume(client_.execute(sql, onlooker));
  }

  void run_next(const std::string& sql, const Onlooker& onlooker, const Consumer& consume) override {
    const Statement statement = parse(sql).at(0);
    if (is_one_of<TransactionStatement, DeclareStatement>(statement)) {
      throw not_supported("over gRPC, a transaction or a cursor that outlasts its statement")
          .with_hint("Use a Postgres client, such as psql.");
    }
    const auto* discard = std::get_if<DiscardStatement>(&statement);
    const bool starts_afresh = discard != nullptr && discard->target == DiscardStatement::Target::all;
    if (starts_afresh) prelude_.clear();
    try {
      run(prelude_ + sql, onlooker, consume);
    } catch (SqlError& error) {
      const bool is_in_prelude = error.offset && std::cmp_less(*error.offset, prelude_.size());
      if (is_in_prelude) error.hint = "It is in an earlier statement, which DISCARD ALL forgets.";
      if (error.offset) error.offset = *error.offset - static_cast<int>(prelude_.size());
      if (is_in_prelude) error.offset.reset();
      throw;
    }
    const auto* setting = std::get_if<SetStatement>(&statement);
    const bool lasts = setting != nullptr ? !setting->is_local
                                          : is_one_of<CreateViewStatement, DropViewStatement, PrepareStatement,
                                                      DeallocateStatement, DiscardStatement>(statement);
    if (lasts && !starts_afresh) prelude_ += sql + "\n;";
  }

 private:
  GatewayClient client_;
  std::string prelude_;
};

}  // namespace

std::unique_ptr<Runner> runner_on_server(Gateway gateway) { return std::make_unique<ServerRunner>(std::move(gateway)); }

std::unique_ptr<Runner> runner_in_process(const Config& config) { return std::make_unique<LocalRunner>(config); }

}  // namespace tufa
