#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <future>

#include "core/workers.h"
#include "server/engine/session.h"
#include "server/grpc/authentication.h"
#include "server/grpc/encoding.h"

namespace tufa {

using Answer = std::function<grpc::Status(const Cancellation&)>;

/// A call that is answered on a worker. It deletes itself when gRPC is done with it.
template <class Reactor>
class WorkerCall : public Reactor {
 public:
  /// What `answer` throws becomes the call's status.
  void start(Engine& engine, const grpc::CallbackServerContext& context, Answer answer) {
    run_on_worker([this, &engine, &context, answer = std::move(answer)] {
      grpc::Status status;
      try {
        status = answer(cancellation_);
      } catch (const std::exception&) {
        status = encode_error(report_error(engine.history(), client_of(context)), "");
      }
      this->Finish(status);
    });
  }

  // A deadline that passes also arrives here.
  void OnCancel() override { cancellation_.cancel(); }
  void OnDone() override { delete this; }

 protected:
  Cancellation cancellation_;
};

inline grpc::ServerUnaryReactor* answer_on_worker(Engine& engine, const grpc::CallbackServerContext& context,
                                                  Answer answer) {
  auto* call = new WorkerCall<grpc::ServerUnaryReactor>;
  call->start(engine, context, std::move(answer));
  return call;
}

template <class Response>
class StreamingCall final : public WorkerCall<grpc::ServerWriteReactor<Response>> {
 public:
  /// A client that takes nothing for as long as `patience` is cancelled, unless that is zero.
  StreamingCall(grpc::CallbackServerContext& context, std::chrono::milliseconds patience)
      : context_(context), patience_(patience) {}

  /// Blocks until the transport has taken the message, which is how a slow client holds the query back.
  void write(const Response& response) {
    const std::scoped_lock one_at_a_time(writing_);
    written_ = {};
    std::future<bool> is_written = written_.get_future();
    this->StartWrite(&response);
    const Cancellation limit =
        patience_.count() > 0 ? this->cancellation_.with_timeout(patience_) : this->cancellation_;
    try {
      while (is_written.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout) limit.check();
    } catch (const SqlError&) {
      context_.TryCancel();
    }
    if (!is_written.get()) throw SqlError(sqlstate::query_canceled, "the client has gone");
  }

  void OnWriteDone(bool ok) override { std::promise(std::move(written_)).set_value(ok); }

 private:
  grpc::CallbackServerContext& context_;
  std::chrono::milliseconds patience_;
  std::mutex writing_;
  std::promise<bool> written_;
};

}  // namespace tufa
