#include "server/pgwire/queries.h"

#include "core/binary_format.h"
#include "core/lists.h"
#include "server/pgwire/copy_out.h"

namespace tufa::pgwire {
namespace {

constexpr std::array<int16_t, 1> all_binary{1};

std::vector<int16_t> read_formats(BigEndianReader& body) {
  std::vector<int16_t> codes(body.read<uint16_t>());
  for (int16_t& code : codes) {
    code = body.read<int16_t>();
    if (code != 0 && code != 1) throw SqlError(sqlstate::invalid_parameter_value, "unsupported format code: {}", code);
  }
  return codes;
}

std::string read_name(BigEndianReader& body) {
  const std::string_view name = body.read_string();
  check_text(name);
  return std::string(name);
}

Value read_value(TypeId type, std::string_view bytes, bool is_binary, const Environment& environment) {
  if (!is_binary) {
    check_text(bytes);
    return Value::parse(type, bytes, environment);
  }
  Vector single(type);
  binary_reader(type)(bytes, single, environment);
  Value value(type, Column(std::move(single)), 0);
  if (element_of(type) != TypeId::bytea) check_text(value.to_string());
  return value;
}

using RawArguments = std::vector<std::optional<std::string_view>>;

std::vector<Value> read_arguments(const Prepared& prepared, const RawArguments& raw, Formats formats,
                                  const Environment& environment) {
  std::vector<Value> values;
  for (size_t i = 0; i < raw.size(); ++i) {
    const TypeId type = prepared.parameter_types[i];
    try {
      if (raw[i] && formats.is_binary(i) && prepared.parameter_oids[i] != info(type).oid)
        throw not_supported(fmt::format("the binary format of the type with OID {}", prepared.parameter_oids[i]));
      values.push_back(raw[i] ? read_value(type, *raw[i], formats.is_binary(i), environment) : Value::null(type));
    } catch (SqlError& error) {
      if (error.detail.empty()) error.detail = fmt::format("This is in parameter ${}.", i + 1);
      throw;
    }
  }
  return values;
}

// Drivers know it by its routine, and then prepare the statement again.
SqlError result_type_changed() {
  SqlError error(sqlstate::feature_not_supported, "cached plan must not change result type");
  error.routine = "RevalidateCachedQuery";
  return error;
}

bool have_same_types(const std::vector<ResultColumn>& a, const std::vector<ResultColumn>& b) {
  auto type_of = [](const ResultColumn& column) { return std::pair(std::string_view(column.name), column.type.id); };
  return std::ranges::equal(a, b, {}, type_of, type_of);
}

}  // namespace

Queries::Queries(Session& session, MessageWriter& out) : session_(session), out_(out) {
  session.on_lull = [this] {
    send_notices();
    out_.flush();
  };
}

bool Queries::answer(char type, BigEndianReader body, const Cancellation& cancellation) {
  cancellation_ = cancellation;
  sql_ = {};
  try {
    if (type != 'E') send_put_off_description();
    dispatch(type, body);
    return true;
  } catch (const std::exception&) {
    const SqlError error = session_.report_error(sql_);
    send_notices();
    session_.transaction().fail();
    is_shut_out_ = error.state == sqlstate::invalid_authorization;
    out_.error(is_shut_out_ ? "FATAL" : "ERROR", error, sql_.empty() ? 0 : position_in(sql_, error));
    return false;
  }
}

void Queries::dispatch(char type, BigEndianReader& body) {
  switch (type) {
    case 'Q': return run_simple(body.read_string());
    case 'P': return parse(body);
    case 'B': return bind(body);
    case 'D': return describe(body);
    case 'E': return execute(body);
    case 'C': return close(body);
    case 'S': return session_.prepare_to_end(cancellation_);
    case 'F': throw not_supported("a function call by OID");
    default: return;
  }
}

void Queries::begin(std::string_view sql) {
  sql_ = sql;
  session_.backend().begin(sql, cancellation_);
}

void Queries::run_simple(std::string_view sql) {
  begin(sql);
  session_.prepared_statements().erase("");
  session_.transaction().portals().erase("");
  const std::vector<Statement> statements = tufa::parse(sql);
  session_.begin_request(statements.size() > 1);
  if (statements.empty()) out_.signal(Signal::empty_query);
  for (const Statement& statement : statements) {
    const Result result = session_.execute(statement, {}, cancellation_);
    if (&statement == &statements.back() && result.rows == nullptr) session_.prepare_to_end(cancellation_);
    const Formats formats = result.is_binary ? Formats{all_binary} : Formats();
    if (result.rows != nullptr && !result.copy) out_.row_description(result.columns, formats);
    send(result, formats, FetchStatement::all);
  }
  session_.prepare_to_end(cancellation_);
}

void Queries::parse(BigEndianReader& body) {
  const std::string name = read_name(body);
  begin(body.read_string());
  Prepared prepared{.statement = IdleStatement(), .text = std::string(sql_)};
  for (auto count = body.read<uint16_t>(); count > 0; --count) {
    const auto oid = body.read<uint32_t>();
    const bool is_open = oid == 0 || oid == info(TypeId::unknown).oid;
    prepared.parameter_oids.push_back(is_open ? 0 : oid);
    prepared.parameter_types.push_back(is_open ? TypeId::unknown : type_with_oid(oid).value_or(TypeId::text));
  }
  if (name.empty()) session_.prepared_statements().erase(name);
  std::vector<Statement> statements = tufa::parse(sql_);
  if (statements.size() > 1)
    throw SqlError(sqlstate::syntax_error, "cannot insert multiple commands into a prepared statement");
  if (!statements.empty()) prepared.statement = std::move(statements[0]);
  session_.add_prepared(name, session_.describe(std::move(prepared), cancellation_));
  out_.signal(Signal::parse_complete);
}

void Queries::bind(BigEndianReader& body) {
  const std::string portal = read_name(body);
  const std::string statement = read_name(body);
  in_hand_ = session_.prepared(statement);
  begin(in_hand_->text);
  const std::vector<int16_t> codes = read_formats(body);
  RawArguments raw(body.read<uint16_t>());
  for (std::optional<std::string_view>& argument : raw) {
    if (const auto length = body.read<int32_t>(); length != -1) argument = body.take(static_cast<uint32_t>(length));
  }
  if (!Formats{codes}.fits(raw.size())) {
    throw SqlError(sqlstate::protocol_violation, "bind message has {} parameter formats but {} parameters",
                   codes.size(), raw.size());
  }
  if (raw.size() != in_hand_->parameter_types.size()) {
    throw SqlError(sqlstate::protocol_violation,
                   R"(bind message supplies {} parameters, but prepared statement "{}" requires {})", raw.size(),
                   statement, in_hand_->parameter_types.size());
  }
  Portal::Definition definition{.prepared = in_hand_, .formats = read_formats(body)};
  if (definition.formats.size() > 1) {
    if (const auto columns = session_.columns_of(*in_hand_);
        columns && !Formats{definition.formats}.fits(columns->size())) {
      throw SqlError(sqlstate::protocol_violation, "bind message has {} result formats but query has {} columns",
                     definition.formats.size(), columns->size());
    }
  }
  auto arguments = [&](const Environment& environment) { return read_arguments(*in_hand_, raw, {codes}, environment); };
  session_.open_portal(portal, std::move(definition), arguments, cancellation_);
  out_.signal(Signal::bind_complete);
}

void Queries::describe(BigEndianReader& body) {
  const char kind = body.read<char>();
  if (kind == 'P') {
    to_describe_ = session_.portal(read_name(body));
    if (!gives_rows(to_describe_->definition().prepared->statement)) send_put_off_description();
    return;
  }
  if (kind != 'S')
    throw SqlError(sqlstate::protocol_violation, "invalid DESCRIBE message subtype {}", static_cast<int>(kind));
  const std::shared_ptr<Prepared> prepared = session_.prepared(read_name(body));
  out_.parameter_description(prepared->parameter_oids);
  describe_rows(*prepared, {});
}

void Queries::describe_rows(const Prepared& prepared, Formats formats) {
  const std::optional<std::vector<ResultColumn>> columns = session_.columns_of(prepared);
  if (!columns) return out_.signal(Signal::no_data);
  if (!formats.fits(columns->size())) throw result_type_changed();
  out_.row_description(*columns, formats);
}

void Queries::send_put_off_description() {
  if (const std::shared_ptr<Portal> portal = std::exchange(to_describe_, nullptr))
    describe_rows(*portal->definition().prepared, {portal->definition().formats});
}

void Queries::execute(BigEndianReader& body) {
  const std::string name = read_name(body);
  const auto most_rows = body.read<int32_t>();
  const int64_t limit = most_rows > 0 ? most_rows : FetchStatement::all;
  const auto& portals = session_.transaction().portals();
  if (!portals.contains(name) || portals.at(name).portal != to_describe_) send_put_off_description();
  const std::shared_ptr<Portal> portal = session_.portal(name);
  in_hand_ = portal->definition().prepared;
  begin(in_hand_->text);

  Result result;
  try {
    result = session_.resume(*portal, limit, cancellation_);
  } catch (const SqlError&) {
    send_put_off_description();
    throw;
  }
  const bool must_describe = std::exchange(to_describe_, nullptr) != nullptr;
  const Formats formats{portal->definition().formats};
  if (result.rows == nullptr || result.copy) {
    return send(result, {}, FetchStatement::all);
  }
  if (!formats.fits(result.columns.size())) throw result_type_changed();
  if (must_describe) {
    in_hand_->columns = result.columns;
    out_.row_description(result.columns, formats);
  } else if (const auto told = session_.columns_of(*in_hand_); !told || !have_same_types(*told, result.columns)) {
    throw result_type_changed();
  }
  send(result, formats, limit);
}

void Queries::close(BigEndianReader& body) {
  const char kind = body.read<char>();
  if (kind != 'S' && kind != 'P')
    throw SqlError(sqlstate::protocol_violation, "invalid CLOSE message subtype {}", static_cast<int>(kind));
  kind == 'S' ? session_.prepared_statements().erase(read_name(body))
              : session_.transaction().portals().erase(read_name(body));
  out_.signal(Signal::close_complete);
}

void Queries::send(const Result& result, Formats formats, int64_t limit) {
  size_t rows = result.copy ? send_copy(out_, result) : 0;
  while (std::optional<Batch> batch = result.copy ? std::nullopt : result.next()) {
    out_.data_rows(*batch, result.style, formats);
    rows += batch->rows;
  }
  send_notices();
  if (result.command.empty()) return out_.signal(Signal::empty_query);
  if (std::cmp_equal(rows, limit)) return out_.signal(Signal::portal_suspended);
  const bool counts_rows = result.command == "SELECT" || result.command == "FETCH" || result.copy;
  out_.command_complete(counts_rows ? fmt::format("{} {}", result.command, rows) : result.command);
}

void Queries::send_notices() {
  for (const Notice& notice : session_.take_notices()) out_.notice(notice);
}

}  // namespace tufa::pgwire
