#include "server/pgwire/client_socket.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "core/error.h"

namespace tufa::pgwire {
namespace {

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

ClientSocket::ClientSocket(int descriptor, std::chrono::milliseconds linger, std::chrono::milliseconds patience)
    : descriptor_(descriptor), patience_(patience) {
  const timeval timeout{linger.count() / 1000, linger.count() % 1000 * 1000};
  setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

ClientSocket::~ClientSocket() { close(descriptor_); }

void ClientSocket::make_blocking() const {
  int off = 0;
  ioctl(descriptor_, FIONBIO, &off);
}

std::optional<std::string_view> ClientSocket::receive(std::span<char> buffer) const {
  const ssize_t count = recv(descriptor_, buffer.data(), buffer.size(), 0);
  if (count > 0) return std::string_view(buffer.data(), count);
  return count < 0 && would_block() ? std::optional(std::string_view()) : std::nullopt;
}

void ClientSocket::send(std::string_view bytes) const {
  const int timeout = patience_.count() > 0 ? static_cast<int>(std::min<int64_t>(patience_.count(), INT_MAX)) : -1;
  while (!bytes.empty()) {
    const ssize_t count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (pollfd room{descriptor_, POLLOUT, 0}; !would_block() || poll(&room, 1, timeout) == 0) {
      shut_down();
      throw SqlError(sqlstate::query_canceled, "the client has gone");
    }
  }
}

bool ClientSocket::has_hung_up() const {
  pollfd end{descriptor_, POLLRDHUP, 0};
  return poll(&end, 1, 0) > 0;
}

void ClientSocket::shut_down() const { shutdown(descriptor_, SHUT_RDWR); }

}  // namespace tufa::pgwire
