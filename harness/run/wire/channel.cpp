#include "harness/run/wire/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "harness/model/text.hpp"

namespace lifetime {

std::vector<std::string> read_whole_lines(int file, off_t& offset) {
  std::string unread(std::max<off_t>(lseek(file, 0, SEEK_END) - offset, 0), '\0');
  unread.resize(std::max<ssize_t>(pread(file, unread.data(), unread.size(), offset), 0));
  Strings lines = split(unread, '\n');
  // It is empty, or still being written.
  offset += std::ssize(unread) - std::ssize(lines.back());
  lines.pop_back();
  return lines;
}

void Channel::flush(bool wait) {
  while (has_unsent()) {
    const ssize_t count = ::send(socket_.number(), unsent_.data(), unsent_.size(),
                                 MSG_NOSIGNAL | (wait ? 0 : MSG_DONTWAIT));
    if (count >= 0) {
      unsent_.erase(0, static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      return;
    } else if (errno != EINTR) {
      unsent_.clear();
    }
  }
}

std::optional<std::string> Channel::receive(bool wait) {
  while (received_.find('\n') == std::string::npos) {
    if (!socket_) return std::nullopt;
    std::array<char, 16384> chunk;
    const ssize_t count =
        recv(socket_.number(), chunk.data(), chunk.size(), wait ? 0 : MSG_DONTWAIT);
    if (count > 0) {
      received_.append(chunk.data(), static_cast<std::size_t>(count));
    } else if (count < 0 && errno == EAGAIN) {
      return std::nullopt;
    } else if (count == 0 || errno != EINTR) {
      socket_ = Descriptor();
    }
  }
  const std::size_t end = received_.find('\n');
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

}  // namespace lifetime
