#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace lifetime {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Those of a file that others append to, from `offset` on, which it moves behind them.
std::vector<std::string> read_whole_lines(int file, off_t& offset);

/// Lines over a socket.
class Channel {
 public:
  Channel() = default;
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  void send(const std::string& line) {
    send_later(line);
    flush(true);
  }

  /// For a peer that may be slow to read: `flush` sends the line.
  void send_later(const std::string& line) { unsent_ += line + '\n'; }
  bool has_unsent() const { return !unsent_.empty(); }

  /// A peer that has gone is not an error here: its exit status says more.
  void flush(bool wait);

  /// The next line. Empty if the peer has gone or, without `wait`, has not sent one yet.
  std::optional<std::string> receive(bool wait);

  /// -1 once the peer has gone.
  int descriptor() const { return socket_.number(); }

 private:
  Descriptor socket_;
  std::string unsent_;
  std::string received_;
};

}  // namespace lifetime
