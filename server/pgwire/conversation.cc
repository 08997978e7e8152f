#include "server/pgwire/conversation.h"

namespace tufa::pgwire {
namespace {

constexpr int32_t cancel_request = 80877102;
constexpr int32_t ssl_request = 80877103;
constexpr int32_t gss_request = 80877104;

constexpr size_t max_startup_bytes = 10'000;
constexpr size_t max_message_bytes = size_t{64} << 20;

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

}  // namespace

Conversation::Conversation(std::shared_ptr<Engine> engine, CancelKey key, Hooks hooks)
    : session_(std::move(engine)),
      key_(key),
      cancel_other_(std::move(hooks.cancel_other)),
      out_(std::move(hooks.send)) {}

bool Conversation::receive(std::string_view bytes) {
  unread_ += bytes;
  try {
    std::string_view rest = unread_;
    while (size_t used = state_ == State::closed ? 0 : handle_first_message(rest)) rest.remove_prefix(used);
    unread_.erase(0, unread_.size() - rest.size());
  } catch (const std::exception&) {
    out_.error("FATAL", reported_error());
    state_ = State::closed;
  }
  out_.flush();
  return state_ != State::closed;
}

size_t Conversation::handle_first_message(std::string_view bytes) {
  const bool is_startup = state_ == State::starting;
  const size_t type_bytes = is_startup ? 0 : 1;
  if (bytes.size() < type_bytes + sizeof(uint32_t)) return 0;
  const size_t length = BigEndianReader(bytes.substr(type_bytes)).read<uint32_t>();
  if (length < sizeof(uint32_t) || length > (is_startup ? max_startup_bytes : max_message_bytes)) {
    throw SqlError(sqlstate::protocol_violation, "invalid message length {}", length);
  }
  if (bytes.size() < type_bytes + length) return 0;

  BigEndianReader body(bytes.substr(type_bytes + sizeof(uint32_t), length - sizeof(uint32_t)));
  if (is_startup) {
    handle_startup(body);
  } else {
    handle(bytes[0], body);
  }
  return type_bytes + length;
}

void Conversation::handle_startup(BigEndianReader body) {
  const auto version = body.read<int32_t>();
  if (version == ssl_request || version == gss_request) return out_.no_encryption();
  if (version == cancel_request) {
    state_ = State::closed;
    return cancel_other_({body.read<int32_t>(), body.read<int32_t>()});
  }
  if (version >> 16 != protocol_version >> 16) throw not_supported(fmt::format("protocol version {}", version >> 16));

  std::vector<std::string> unknown_options;
  for (std::string_view name = body.read_string(); !name.empty(); name = body.read_string()) {
    std::string_view value = body.read_string();
    if (name.starts_with("_pq_.")) {
      unknown_options.emplace_back(name);
    } else if (name == "options") {
      apply_startup_options(value);
    } else if (name != "user" && name != "database") {
      session_.set_initial(name, value);
    }
  }
  if (version != protocol_version || !unknown_options.empty()) out_.negotiate_version(unknown_options);
  out_.authentication_ok();
  out_.backend_key(key_);
  become_ready();
}

void Conversation::apply_startup_options(std::string_view options) {
  for (std::string_view word : words_of(options)) {
    if (word.starts_with("-c") || word.starts_with("--")) word.remove_prefix(2);
    if (word.empty()) continue;
    size_t equals = word.find('=');
    if (equals == std::string_view::npos)
      throw SqlError(sqlstate::syntax_error, R"(option "{}" is not of the form -c name=value)", word);
    session_.set_initial(word.substr(0, equals), word.substr(equals + 1));
  }
}

void Conversation::handle(char type, BigEndianReader body) {
  if (type == 'X') {
    state_ = State::closed;
  } else if (type == 'S') {
    become_ready();
  } else if (type == 'H' || state_ == State::skipping_to_sync) {
    return;
  } else if (type == 'Q') {
    run_query(body.read_string());
    become_ready();
  } else if (std::string_view("PBDEC").find(type) != std::string_view::npos) {
    out_.error("ERROR", not_supported("the extended query protocol").with_hint("Have the driver send simple queries."));
    state_ = State::skipping_to_sync;
  } else {
    throw SqlError(sqlstate::protocol_violation, "invalid frontend message type {}", static_cast<int>(type));
  }
}

void Conversation::run_query(std::string_view sql) {
  try {
    const Cancellation cancellation = renew_cancellation();
    std::vector<Statement> statements = parse(sql);
    if (statements.empty()) out_.empty_query();
    for (const Statement& statement : statements) send_result(session_.execute(statement, {}, cancellation));
  } catch (const std::exception&) {
    SqlError error = reported_error();
    out_.error("ERROR", error, position_in(sql, error));
  }
}

void Conversation::send_result(const Result& result) {
  if (result.rows != nullptr) out_.row_description(result.columns);
  size_t rows = 0;
  while (std::optional<Batch> batch = result.next()) {
    out_.data_rows(*batch, result.time_zone);
    rows += batch->rows;
  }
  out_.command_complete(result.command == "SELECT" ? fmt::format("SELECT {}", rows) : result.command);
}

void Conversation::become_ready() {
  for (const auto& [name, value, is_reported] : session_.settings().show_all()) {
    if (!is_reported || (reported_.contains(name) && reported_[name] == value)) continue;
    out_.parameter_status(name, value);
    reported_[name] = value;
  }
  out_.ready_for_query();
  out_.flush();
  state_ = State::ready;
}

Cancellation Conversation::renew_cancellation() {
  std::scoped_lock lock(mutex_);
  if (!has_hung_up_) cancellation_ = {};
  return cancellation_;
}

void Conversation::cancel() {
  std::scoped_lock lock(mutex_);
  cancellation_.cancel();
}

void Conversation::hang_up() {
  std::scoped_lock lock(mutex_);
  has_hung_up_ = true;
  cancellation_.cancel();
}

}  // namespace tufa::pgwire
