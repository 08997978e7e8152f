#include "server/pgwire/conversation.h"

#include "core/lists.h"
#include "server/allocation_ceiling.h"

namespace tufa::pgwire {
namespace {

constexpr int32_t cancel_request = 80877102;
constexpr int32_t ssl_request = 80877103;
constexpr int32_t gss_request = 80877104;

constexpr size_t max_startup_bytes = 10'000;
constexpr size_t max_message_bytes = size_t{64} << 20;
constexpr size_t uncounted_bytes = size_t{256} << 10;  // So that a full pool does not end every connection.

}  // namespace

Conversation::Conversation(std::shared_ptr<Engine> engine, std::shared_ptr<const TlsServer> tls, std::string client,
                           std::function<void(std::string_view)> send)
    : engine_(std::move(engine)),
      tls_server_(std::move(tls)),
      client_(std::move(client)),
      send_(std::move(send)),
      out_([this](std::string_view bytes) { tls_ ? tls_->send(bytes) : send_(bytes); }),
      memory_(engine_->memory(), "a client's message") {}

bool Conversation::receive(std::string_view bytes) {
  renew_cancellation();
  try {
    const AllocationCeiling ceiling(*engine_->memory());
    tls_ ? unread_ += tls_->receive(bytes) : unread_ += bytes;
    memory_.resize(unread_.size() > uncounted_bytes ? unread_.capacity() : 0);
    std::string_view rest = unread_;
    while (size_t used = state_ == State::closed ? 0 : handle_first_message(rest)) rest.remove_prefix(used);
    if (rest.size() < unread_.size()) {
      std::string(rest).swap(unread_);
      memory_.resize(std::min(memory_.bytes(), unread_.size()));
    }
    out_.flush();
  } catch (const std::exception&) {
    end(report_error(engine_->history(), client_));
  }
  return state_ != State::closed;
}

void Conversation::end(const SqlError& reason) {
  state_ = State::closed;
  out_.error("FATAL", reason);
  out_.flush();
}

std::optional<Conversation::Patience> Conversation::patience() const {
  const ClientLimits& limits = engine_->limits();
  if (!session_)
    return Patience{began_ + limits.login_timeout, {sqlstate::query_canceled, "the login has taken too long"}};
  const bool is_in_transaction = session_->transaction().status() != Transaction::Status::idle;
  const std::chrono::milliseconds own =
      is_in_transaction ? session_->settings().idle_in_transaction_timeout : session_->settings().idle_timeout;
  const std::chrono::milliseconds span = own.count() > 0 && limits.idle_timeout.count() > 0
                                             ? std::min(own, limits.idle_timeout)
                                             : std::max(own, limits.idle_timeout);
  if (span.count() == 0) return std::nullopt;
  return Patience{Cancellation::Clock::now() + span,
                  {is_in_transaction ? sqlstate::idle_in_transaction_timeout : sqlstate::idle_session_timeout,
                   "terminating connection due to idle timeout"}};
}

bool Conversation::is_at_rest() const { return !session_ || (unread_.empty() && !session_->transaction().has_begun()); }

size_t Conversation::handle_first_message(std::string_view bytes) {
  const size_t type_bytes = state_ == State::starting ? 0 : 1;
  if (bytes.size() < type_bytes + sizeof(uint32_t)) return 0;
  const size_t length = BigEndianReader(bytes.substr(type_bytes)).read<uint32_t>();
  if (length < sizeof(uint32_t) || length > (session_ ? max_message_bytes : max_startup_bytes))
    throw SqlError(sqlstate::protocol_violation, "invalid message length {}", length);
  if (bytes.size() < type_bytes + length) return 0;

  BigEndianReader body(bytes.substr(type_bytes + sizeof(uint32_t), length - sizeof(uint32_t)));
  if (state_ == State::starting) {
    handle_startup(body, bytes.size() > length);
  } else if (state_ == State::authenticating) {
    handle_password(bytes[0], body);
  } else {
    handle(bytes[0], body);
  }
  return type_bytes + length;
}

void Conversation::handle_startup(BigEndianReader body, bool has_more) {
  const auto version = body.read<int32_t>();
  if (version == ssl_request || version == gss_request) return answer_encryption(version == ssl_request, has_more);
  if (version == cancel_request) {  // Most clients send it in the clear.
    state_ = State::closed;
    return engine_->backends().cancel(CancelKey{body.read<int32_t>(), body.read<int32_t>()});
  }
  if (version >> 16 != protocol_version >> 16) throw not_supported(fmt::format("protocol version {}", version >> 16));
  if (tls_server_ != nullptr && !tls_)
    throw SqlError(sqlstate::invalid_authorization, "this gateway takes only TLS connections")
        .with_hint("Use sslmode=verify-full.");
  startup_.emplace(body);
  if (version != protocol_version || !startup_->unknown_options.empty())
    out_.negotiate_version(startup_->unknown_options);
  ask_who_it_is();
}

void Conversation::answer_encryption(bool is_tls, bool has_more) {
  const bool agrees = is_tls && tls_server_ != nullptr && !tls_;
  // Anyone on the way could have put those bytes there, and they would pass for the client's.
  if (agrees && has_more)
    throw SqlError(sqlstate::protocol_violation, "unencrypted data came after the request for TLS");
  out_.answer_encryption(agrees);
  out_.flush();
  if (agrees) tls_.emplace(*tls_server_, send_);
}

void Conversation::ask_who_it_is() {
  const std::shared_ptr<Setup> setup = engine_->setup();
  const Users& users = setup->users();
  const std::string& name = startup_->login.user;
  if (users.empty()) return open_session(Login::Standing::unproven);
  if (tls_ && users.find_by_certificate(name, tls_->certified_name()) != nullptr)
    return open_session(Login::Standing::proven);

  const std::string hash = tls_ ? tls_server_->certificate_hash() : "";
  scram_.emplace(users.verifier_for(name), hash);
  std::string mechanisms = hash.empty() ? "" : std::string(ScramExchange::bound_mechanism) + '\0';
  out_.authentication(Authentication::sasl, mechanisms.append(ScramExchange::plain_mechanism).append(2, '\0'));
  state_ = State::authenticating;
}

void Conversation::handle_password(char type, BigEndianReader body) {
  if (type == 'X') {  // psql leaves in order to ask for the password.
    state_ = State::closed;
    return;
  }
  if (type != 'p')
    throw SqlError(sqlstate::protocol_violation, "expected a SASL response, got message type {}",
                   static_cast<int>(type));
  if (!scram_->has_begun()) {
    const std::string_view mechanism = body.read_string();
    return out_.authentication(Authentication::sasl_continue,
                               scram_->answer_first(mechanism, body.take(body.read<uint32_t>())));
  }
  const std::optional<std::string> proof = scram_->answer_last(body.take_rest());
  if (!proof) throw Users::refusal(startup_->login.user);
  out_.authentication(Authentication::sasl_final, *proof);
  open_session(Login::Standing::proven);
}

void Conversation::open_session(Login::Standing standing) {
  out_.authentication(Authentication::ok);
  startup_->login.standing = standing;
  startup_->login.client = client_;
  queries_.emplace(session_.emplace(engine_, startup_->login), out_);
  for (const auto& [name, value] : startup_->settings) session_->set_initial(name, value);
  startup_.reset();
  scram_.reset();
  out_.backend_key(session_->backend().key());
  become_ready();
}

void Conversation::handle(char type, BigEndianReader body) {
  constexpr std::string_view answered_with_ready = "QFS";
  constexpr std::string_view extended = "PBDECH";
  constexpr std::string_view of_copy_in = "dcf";  // A client may send them before it sees that COPY was refused.
  if (type == 'X') {
    state_ = State::closed;
  } else if (contains(answered_with_ready, type)) {
    if (state_ == State::skipping_to_sync && type != 'S') return;
    queries_->answer(type, body, cancellation_);
    if (!queries_->is_shut_out()) become_ready();
  } else if (contains(extended, type)) {
    if (state_ == State::ready && !queries_->answer(type, body, cancellation_)) state_ = State::skipping_to_sync;
    if (type == 'H') out_.flush();
  } else if (!contains(of_copy_in, type)) {
    throw SqlError(sqlstate::protocol_violation, "invalid frontend message type {}", static_cast<int>(type));
  }
  if (queries_->is_shut_out()) state_ = State::closed;
}

void Conversation::become_ready() {
  session_->end_request();
  queries_->send_notices();
  const Transaction& transaction = session_->transaction();
  if (const std::shared_ptr<const Settings> before = std::exchange(reported_, transaction.state().settings);
      before != reported_) {
    for (const Settings::Shown& shown : reported_->show_all()) {
      if (shown.is_reported && (before == nullptr || before->show(shown.name).value != shown.value))
        out_.parameter_status(shown.name, shown.value);
    }
  }
  out_.ready_for_query(std::string_view("ITE").at(static_cast<size_t>(transaction.status())));
  out_.flush();
  state_ = State::ready;
  renew_cancellation();
}

void Conversation::renew_cancellation() {
  std::scoped_lock lock(mutex_);
  if (!has_hung_up_) cancellation_ = {};
}

void Conversation::hang_up() {
  std::scoped_lock lock(mutex_);
  has_hung_up_ = true;
  cancellation_.cancel();
}

}  // namespace tufa::pgwire
