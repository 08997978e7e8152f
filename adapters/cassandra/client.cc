#include "adapters/cassandra/client.h"

#include "adapters/cassandra/values.h"
#include "core/datum.h"

namespace tufa::cassandra {

enum class Client::Opcode : uint8_t {
  error = 0,
  startup = 1,
  ready = 2,
  authenticate = 3,
  query = 7,
  result = 8,
  prepare = 9,
  auth_response = 15,
  auth_success = 16,
};

namespace {

constexpr uint8_t version = 4;
constexpr uint8_t reply_bit = 0x80;
constexpr size_t header_bytes = 9;
constexpr uint32_t largest_frame = 256 << 20;

enum FrameFlag : uint8_t { has_trace = 2, has_payload = 4, has_warnings = 8 };
enum QueryFlag : uint8_t { has_page_size = 4, has_paging_state = 8 };
enum RowsFlag : uint8_t { names_table_once = 1, has_more_pages = 2 };
enum ResultKind : uint8_t { rows_result = 2, prepared_result = 4 };

void put_short_string(std::string& out, std::string_view text) {
  put_big_endian(out, static_cast<uint16_t>(text.size()));
  out += text;
}

void put_bytes(std::string& out, std::string_view bytes) {
  put_big_endian(out, static_cast<int32_t>(bytes.size()));
  out += bytes;
}

void require(bool holds) {
  if (!holds)
    throw SqlError(sqlstate::connection_failure, "the server does not speak version 4 of Cassandra's protocol");
}

SqlError read_error(BigEndianReader& in) {
  enum Code : uint16_t { bad_login = 0x100, unavailable = 0x1000, invalid = 0x2200 };
  const auto code = in.read<int32_t>();
  const std::string message = printable(read_short_string(in));
  auto says = [&](std::string_view words) { return message.find(words) != std::string::npos; };
  // A server that cannot reach the replicas of its roles gives that code too.
  if (code == bad_login && !says("Unable to perform")) return {sqlstate::invalid_password, "{}", message};
  const bool has_changed =
      code == invalid && (says("Undefined column") || says("unconfigured table") || says("does not exist"));
  return SqlError(has_changed ? sqlstate::source_schema_changed : sqlstate::source_error, "{}", message)
      .with_hint(code == unavailable ? "Too few replicas are up for the source's consistency." : "");
}

std::vector<ResultColumn> read_columns(BigEndianReader& in, int32_t flags, int32_t count) {
  std::vector<ResultColumn> columns;
  for (int32_t i = 0; i < count; ++i) {
    if (i == 0 || (flags & names_table_once) == 0) {
      read_short_string(in);  // The keyspace,
      read_short_string(in);  // and the table.
    }
    const std::string_view name = read_short_string(in);
    columns.push_back({std::string(name), CqlType::read(in)});
  }
  return columns;
}

}  // namespace

Client::Client(const Host& host, const ClientTls& tls, const Login& login) : line_(host, tls) {
  log_in(login);
  line_.set_patience(std::chrono::minutes(2));  // A server gives up on a page long before that.
}

void Client::log_in(const Login& login) {
  std::string options;
  put_big_endian(options, uint16_t{2});
  for (const std::string_view word : {"CQL_VERSION", "3.0.0", "DRIVER_NAME", "tufa"}) put_short_string(options, word);
  const Opcode answer = ask(Opcode::startup, options).opcode;
  if (answer == Opcode::ready) return;
  require(answer == Opcode::authenticate);
  if (login.user.empty()) throw SqlError(sqlstate::invalid_password, "the server asks for a user and a password");
  std::string token;
  put_bytes(token, '\0' + login.user + '\0' + login.password);
  if (ask(Opcode::auth_response, token).opcode != Opcode::auth_success)
    throw SqlError(sqlstate::invalid_password, "the server asks for more than a password");
}

Client::Reply Client::ask(Opcode opcode, std::string_view body) {
  std::string frame{version, 0, 0, 0, static_cast<char>(opcode)};  // No flags, and stream 0.
  put_bytes(frame, body);
  line_.send(frame);
  const std::string header = line_.receive(header_bytes);
  BigEndianReader in(header);
  const auto spoken = in.read<uint8_t>();
  const auto flags = in.read<uint8_t>();
  in.read<int16_t>();
  Reply reply{static_cast<Opcode>(in.read<uint8_t>())};
  const auto length = in.read<uint32_t>();
  require(length <= largest_frame &&
          (spoken == (reply_bit | version) || (spoken > reply_bit && reply.opcode == Opcode::error)));
  reply.body = line_.receive(length);
  wire_ = {wire_.bytes + header_bytes + length, wire_.round_trips + 1};

  in = BigEndianReader(reply.body);
  if ((flags & has_trace) != 0) in.take(16);
  for (size_t left = (flags & has_warnings) != 0 ? in.read<uint16_t>() : 0; left > 0; --left) read_short_string(in);
  for (size_t left = (flags & has_payload) != 0 ? in.read<uint16_t>() : 0; left > 0; --left) {
    read_short_string(in);
    read_bytes(in);
  }
  if (reply.opcode == Opcode::error) throw read_error(in);
  reply.body.erase(0, reply.body.size() - in.take_rest().size());
  return reply;
}

Page Client::fetch(std::string_view cql, Consistency consistency, int32_t most_rows,
                   const std::optional<std::string>& place) {
  std::string request;
  put_bytes(request, cql);
  put_big_endian(request, static_cast<uint16_t>(consistency));
  put_big_endian(request, static_cast<uint8_t>(has_page_size | (place ? has_paging_state : 0)));
  put_big_endian(request, most_rows);
  if (place) put_bytes(request, *place);

  const Reply reply = ask(Opcode::query, request);
  BigEndianReader in(reply.body);
  require(reply.opcode == Opcode::result && in.read<int32_t>() == rows_result);
  const auto flags = in.read<int32_t>();
  const auto column_count = in.read<int32_t>();
  Page page;
  if ((flags & has_more_pages) != 0) page.next = read_bytes(in).value_or("");
  page.columns = read_columns(in, flags, column_count);
  page.rows = in.read<uint32_t>();
  page.cells = in.take_rest();
  return page;
}

TextRows Client::query(std::string_view cql) {
  constexpr int32_t page_rows = 5000;
  TextRows rows;
  Page page;
  do {
    page = fetch(cql, Consistency::one, page_rows, page.next);
    BigEndianReader in(page.cells);
    for (size_t row = 0; row < page.rows; ++row) {
      rows.push_back(map_to_vector(page.columns, [&](const ResultColumn& column) {
        Vector value(column.type.sql_type());
        append_value(column.type, read_bytes(in), value);
        return value.is_null(0) ? "" : Datum::at(value, 0).to_string({});
      }));
    }
  } while (page.next);
  return rows;
}

std::vector<ResultColumn> Client::describe(std::string_view cql) {
  std::string request;
  put_bytes(request, cql);
  const Reply reply = ask(Opcode::prepare, request);
  BigEndianReader in(reply.body);
  require(reply.opcode == Opcode::result && in.read<int32_t>() == prepared_result);
  read_short_string(in);  // Its id.
  // Its parameters, of which it has none.
  const auto parameter_flags = in.read<int32_t>();
  require(in.read<int32_t>() == 0 && in.read<int32_t>() == 0 && (parameter_flags & names_table_once) == 0);
  const auto flags = in.read<int32_t>();
  return read_columns(in, flags, in.read<int32_t>());
}

}  // namespace tufa::cassandra
