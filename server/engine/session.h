#pragma once

#include "core/value.h"
#include "server/engine/session_view.h"
#include "server/engine/transaction.h"

namespace tufa {

/// Makes a query with no SQL. It is called again if a table turns out to have changed.
using QueryMaker = std::function<Query(Builder&, Catalog&)>;

/// One client's conversation with the engine, whichever protocol carries it. One thread uses it at a time, and its
/// calls block. Destroying a result stops its query. No result may outlive its session.
class Session {
 public:
  explicit Session(std::shared_ptr<Engine> engine, Login login = {});

  const Login& login() const { return backend_.login(); }
  Backend& backend() { return backend_; }
  Transaction& transaction() { return transaction_; }
  const Transaction& transaction() const { return transaction_; }
  /// For a statement that is given now. Throws SQLSTATE 28000 if a reload has shut the session's user out.
  SessionView view();

  // Requests. The statements of one share an implicit transaction.

  /// `is_batch` says that it has several, which then behave as they would after BEGIN.
  void begin_request(bool is_batch) { is_batch_ = is_batch; }
  /// Reads the cursors that are about to outlive an implicit transaction. It comes before `end_request`, and may fail.
  void prepare_to_end(const Cancellation& cancellation);
  void end_request();
  /// The exception being handled, fit to send to the client. It is entered in the history, as the end of the query that
  /// was running or else as the failure of `sql`.
  SqlError report_error(std::string_view sql);
  /// Begins a request. Runs all but the last statement of the text, which may not give rows, and returns the last.
  Statement prepare(std::string_view sql, const Cancellation& cancellation = {});

  Result execute(const Statement& statement, std::span<const Value> parameters, const Cancellation& cancellation);
  /// This and the last `explain` are requests by themselves.
  Result execute(const QueryMaker& make, const Cancellation& cancellation = {});

  struct Explanation {
    std::vector<std::string> lines;
    std::vector<ResultColumn> columns;
  };
  Explanation explain(const ExplainStatement& statement, std::span<const Value> parameters,
                      const Cancellation& cancellation);
  Explanation explain(const QueryMaker& make, const ExplainOptions& options = {});

  /// It is dropped if it is below client_min_messages, or is waiting already.
  void notify(Notice notice);
  std::vector<Notice> take_notices() { return std::exchange(notices_, {}); }
  /// A stream calls this, from within `Result::next`, when it has notices or is about to wait. A front end then sends
  /// all that it holds back.
  std::function<void()> on_lull;

  // Settings, in session_settings.cc.

  const Settings& settings() const { return *transaction_.state().settings; }
  const Settings& initial_settings() const { return *initial_; }
  /// Sets what RESET goes back to as well.
  void set_initial(std::string_view name, std::string_view value);
  /// As set_config does. With no value, it resets.
  void set(std::string_view name, std::optional<std::string_view> value, bool is_local);

  // Prepared statements and portals, in session_portals.cc. SQL and the protocol share their names, and one with an
  // empty name is replaced by the next.

  using PreparedStatements = std::map<std::string, std::shared_ptr<Prepared>, std::less<>>;
  PreparedStatements& prepared_statements() { return prepared_; }
  /// Fills in the types of its parameters and its columns.
  std::shared_ptr<Prepared> describe(Prepared prepared, const Cancellation& cancellation);
  void add_prepared(const std::string& name, std::shared_ptr<Prepared> prepared);
  std::shared_ptr<Prepared> prepared(std::string_view name) const;
  /// Nothing if it gives no rows.
  std::optional<std::vector<ResultColumn>> columns_of(const Prepared& prepared);
  /// What `open_portal` is given to make the arguments with. The environment lasts only for the call.
  using ArgumentMaker = std::function<std::vector<Value>(const Environment&)>;
  void open_portal(const std::string& name, Portal::Definition definition, const ArgumentMaker& make_arguments,
                   const Cancellation& cancellation);
  std::shared_ptr<Portal> portal(std::string_view name);
  /// The portal's next rows, at most `count` of them.
  Result resume(Portal& portal, int64_t count, const Cancellation& cancellation);

 private:
  /// One statement's arguments, and what it is to heed.
  struct Call {
    const SessionView& session;
    std::span<const Value> parameters;
    const Cancellation& cancellation;
  };

  Cancellation with_timeout(const Cancellation& cancellation) const;
  /// Throws in a failed transaction, unless the statement ends that.
  void check_may_run(const Statement& statement) const;
  bool is_in_block() const { return is_batch_ || transaction_.status() != Transaction::Status::idle; }
  void warn(SqlError about) { notify({"WARNING", std::move(about)}); }

  Result dispatch(const Statement& statement, const Call& call);
  Result run(const SelectStatement& statement, const Call& call);
  Result run(const ExplainStatement& statement, const Call& call);
  Result run(const CopyStatement& statement, const Call& call);
  Result run(const TransactionStatement& statement, const Call& call);
  Result run(const DiscardStatement& statement, const Call& call);
  Result run(const CreateViewStatement& statement, const Call& call);
  Result run(const DropViewStatement& statement, const Call& call);
  Result run(const RefreshStatement& statement, const Call& call);
  static Result run(const IdleStatement& statement, const Call& call);
  static Result run(const RefusedStatement& statement, const Call& call);
  Explanation explain(const ExplainStatement& statement, const Call& call);
  Result end_transaction(const TransactionStatement& statement, const Cancellation& cancellation);
  void read_held_cursors(const Cancellation& cancellation);

  void follow_sources(const Setup& setup, const Rights& rights);
  Result run(const SetStatement& statement, const Call& call);
  Result run(const ShowStatement& statement, const Call& call) const;
  void change_settings(bool is_local, const std::function<void(Settings&)>& change);
  void apply(const SetStatement::Change& change, bool is_local);
  /// Throws unless the rules that the settings turn off all exist.
  void check_rule_names(const Settings& settings) const;

  Result run(const PrepareStatement& statement, const Call& call);
  Result run(const ExecuteStatement& statement, const Call& call);
  Result run(const DeallocateStatement& statement, const Call& call);
  Result run(const DeclareStatement& statement, const Call& call);
  Result run(const FetchStatement& statement, const Call& call);
  Result run(const CloseStatement& statement, const Call& call);
  std::pair<std::shared_ptr<Prepared>, std::vector<Value>> resolve(const ExecuteStatement& statement,
                                                                   const Call& call) const;

  std::shared_ptr<Engine> engine_;
  Backend backend_;
  std::shared_ptr<const Settings> initial_;
  uint64_t setup_number_ = 0;  // Of the one whose sources the default search path names.
  std::vector<Notice> notices_;
  PreparedStatements prepared_;
  bool is_batch_ = false;
  Transaction transaction_;  // Last, since its portals use the rest.
};

/// The exception being handled, fit to send to a client that has no session. `history` notes it.
SqlError report_error(QueryHistory& history, std::string_view client);
/// The character of `sql` that the error points at, counted from 1, or 0.
size_t position_in(std::string_view sql, const SqlError& error);

}  // namespace tufa
