#include "harness/meters/safe_memory.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "harness/run/wire/channel.hpp"

namespace lifetime {
namespace {

/// For sandboxes that forbid process_vm_readv. Raw calls, which sanitizers do not intercept.
bool copy_through_pipe(const void* from, void* to, long size) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return false;
  const Descriptor reader(ends[0]);
  const Descriptor writer(ends[1]);
  return syscall(SYS_write, writer.number(), from, size) == size &&
         syscall(SYS_read, reader.number(), to, size) == size;
}

}  // namespace

bool peek(const void* from, void* to, std::size_t size) noexcept {
  if (size == 0) return true;
  const iovec here{to, size};
  const iovec there{const_cast<void*>(from), size};
  const long copied = syscall(SYS_process_vm_readv, getpid(), &here, 1L, &there, 1L, 0L);
  if (copied >= 0 || errno == EFAULT) return std::cmp_equal(copied, size);
  return copy_through_pipe(from, to, static_cast<long>(size));
}

bool PageReader::peek(const std::byte* from, std::byte* to, std::size_t size) noexcept {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(from) % page_.size();
  if (offset + size > page_.size()) return lifetime::peek(from, to, size);
  if (!start_ || start_ != from - offset) {
    start_ = lifetime::peek(from - offset, page_.data(), page_.size()) ? from - offset : nullptr;
  }
  if (start_) std::copy_n(&page_[offset], size, to);
  return start_ != nullptr;
}

std::optional<std::string> PageReader::bytes(const void* from, std::size_t size) {
  std::string copy(size, '\0');
  const bool is_read = size == 0 || peek(static_cast<const std::byte*>(from),
                                         reinterpret_cast<std::byte*>(copy.data()), size);
  return is_read ? std::optional(copy) : std::nullopt;
}

std::optional<std::string> PageReader::letters(const char* from, std::size_t most) {
  std::string copy;
  while (copy.size() < most) {
    const std::optional<std::string> letter = bytes(from + copy.size(), 1);
    if (!letter) return std::nullopt;
    if (letter->front() == '\0') break;
    copy += *letter;
  }
  return copy;
}

}  // namespace lifetime
