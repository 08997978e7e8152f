#pragma once

#include "core/big_endian.h"
#include "server/engine/session.h"
#include "server/pgwire/messages.h"

namespace tufa::pgwire {

/// Answers the messages that run SQL, in the simple protocol and the extended one.
class Queries {
 public:
  Queries(Session& session, MessageWriter& out);

  /// For Query, Parse, Bind, Describe, Execute, Close, Flush and Sync. Returns false if it has sent an error.
  bool answer(char type, BigEndianReader body, const Cancellation& cancellation);
  void send_notices();
  /// Whether its last error said that the user is no longer admitted, so that the connection must end.
  bool is_shut_out() const { return is_shut_out_; }

 private:
  void dispatch(char type, BigEndianReader& body);
  void run_simple(std::string_view sql);
  void parse(BigEndianReader& body);
  void bind(BigEndianReader& body);
  void describe(BigEndianReader& body);
  void execute(BigEndianReader& body);
  void close(BigEndianReader& body);

  void begin(std::string_view sql);
  void describe_rows(const Prepared& prepared, Formats formats);
  void send_put_off_description();
  /// Sends its rows, and says that it is complete unless there are `limit` of them.
  void send(const Result& result, Formats formats, int64_t limit);

  Session& session_;
  MessageWriter& out_;
  Cancellation cancellation_;
  bool is_shut_out_ = false;
  std::string_view sql_;               // The text that an error points into,
  std::shared_ptr<Prepared> in_hand_;  // and its owner, unless that is the message.
  /// A portal is described as late as can be. If Execute comes next, the description is then that of the very rows,
  /// even where a table has changed since Parse.
  std::shared_ptr<Portal> to_describe_;
};

}  // namespace tufa::pgwire
