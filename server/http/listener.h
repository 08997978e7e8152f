#pragma once

#include "server/engine/config.h"

namespace tufa {

struct HttpPage {
  unsigned status = 200;
  std::string text;
  std::string type = "text/plain; charset=utf-8";
};

/// Answers GET and HEAD on one thread of its own, so making a page must not block.
class HttpListener {
 public:
  using Pages = std::function<HttpPage(std::string_view path)>;

  /// Throws if the address cannot be had.
  HttpListener(const ListenAddress& address, Pages pages);
  HttpListener(const HttpListener&) = delete;
  HttpListener& operator=(const HttpListener&) = delete;
  ~HttpListener();

  /// With the port that was chosen, if 0 was asked for.
  ListenAddress address() const;

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace tufa
