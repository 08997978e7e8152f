// A byte that picks how the client talks, and then what it sends to the Postgres listener.

#include <absl/strings/str_split.h>

#include <future>
#include <thread>

#include "fuzz/target.h"
#include "server/pgwire/conversation.h"

namespace tufa {
namespace {

using namespace std::string_literals;

enum Mode : uint8_t {
  raw,
  raw_with_users,
  // These come after a start-up message. Each is its type, its body and a separator, so that mutations keep it whole.
  messages,
  messages_with_users,
  mode_count,
};

std::shared_ptr<Engine> make_engine(bool has_users) {
  Config config{.memory_limit = size_t{1} << 20, .spill_limit = size_t{1} << 24};
  for (const auto& [name, sql] :
       {std::pair("customers", "SELECT * FROM (VALUES (1, 'Ada', 'SE'), (2, 'Bo', NULL)) t(id, name, country)"),
        {"orders", R"(SELECT * FROM (VALUES (1, 1, 2.50, date '2024-02-29', 'open'), (2, NULL, 0, NULL, 'paid'))
                      t(id, customer_id, total, placed, status))"}}) {
    config.views.push_back({.name = name, .select = std::get<SelectStatement>(parse(sql).at(0))});
  }
  if (has_users) config.users.push_back({.name = "ada", .password = Verifier::of("secret")});
  return std::make_shared<Engine>(config, std::span<const AdapterKind>());
}

std::string with_length(std::string_view body) {
  std::string message;
  put_big_endian(message, static_cast<uint32_t>(body.size() + sizeof(uint32_t)));
  return message.append(body);
}

std::string framed(std::string_view input) {
  std::string bytes = with_length("\0\3\0\0user\0ada\0\0"s);
  for (const std::string& message : std::vector<std::string>(absl::StrSplit(std::string(input), "\xfe\n"))) {
    if (!message.empty()) bytes += message[0] + with_length(message.substr(1));
  }
  return bytes;
}

// Other messages than errors can give any of the client's own bytes back.
void check_reply(std::string_view reply) {
  constexpr size_t header = 1 + sizeof(uint32_t);
  if (reply == "N") return;  // To a request for encryption.
  while (!reply.empty()) {
    expect(reply.size() >= header, "whole messages");
    const size_t size = size_t{1} + BigEndianReader(reply.substr(1)).read<uint32_t>();
    expect(size >= header && size <= reply.size(), "whole messages");
    expect(reply[0] != 'E' || reply.substr(0, size).find("\0CXX000\0"s) == std::string_view::npos, "no internal error");
    reply.remove_prefix(size);
  }
}

}  // namespace

void try_input(std::string_view input) {
  static const std::array engines{make_engine(false), make_engine(true)};
  const size_t choice = take_choice(input);
  const size_t mode = choice % mode_count;
  const std::string bytes = mode >= messages ? framed(input) : std::string(input);
  const size_t piece = choice < 128 ? bytes.size() : choice - 127;
  const std::shared_ptr<Engine>& engine = engines.at(mode % 2);
  {
    pgwire::Conversation conversation(engine, nullptr, "", check_reply);
    // A query may run for ever, but one that goes on after this is a finding.
    std::promise<void> done;
    const std::jthread impatient([&conversation, is_done = done.get_future()] {
      if (is_done.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout) conversation.hang_up();
    });
    for (size_t at = 0; at < bytes.size() && conversation.receive(std::string_view(bytes).substr(at, piece));)
      at += piece;
    done.set_value();
  }
  expect(engine->memory()->used() == 0 && engine->memory()->spilled() == 0, "all memory and disk to be given back");
}

}  // namespace tufa
