#include "harness/hosts/managed/bridge.hpp"

#include <cstring>

#include "harness/meters/recorder.hpp"
#include "harness/model/errors.hpp"
#include "harness/model/escaping.hpp"

namespace lifetime {

void Message::set_layout(const Tensor& described, const void* data) {
  address = as_number(data);
  rank = std::ssize(described.shape);
  std::ranges::copy(described.shape, shape.begin());
  std::ranges::copy(described.strides, strides.begin());
  dtype_name(described.dtype).copy(text.data(), text.size() - 1);
}

std::string Message::words() const {
  return printable({text.data(), strnlen(text.data(), text.size())});
}

Message Bridge::insist(Message message) {
  if (send(message) == Reply::done) return message;
  // Not thrown, since this may be one of a case's own threads.
  record(no_job, {.kind = EventKind::worker_failed,
                  .text = "its adapter threw from a method that may not: " + message.words()});
  _exit(1);
}

std::optional<Layout> Bridge::describe(Handle tensor) {
  Message message{.request = Request::describe, .tensor = as_number(tensor)};
  if (send(message) != Reply::done) return std::nullopt;
  DType dtype;
  try {
    dtype = parse_dtype(message.words());
  } catch (const InputError& error) {
    throw CannotCheck(text("its adapter describes a tensor wrongly: {}", error.what()));
  }
  const auto extents = [&](const auto& all) {
    return Extents(all.begin(), all.begin() + message.rank);
  };
  return Layout{.first_element = std::bit_cast<std::byte*>(message.address),
                .dtype = dtype,
                .shape = extents(message.shape),
                .byte_strides = in_bytes(extents(message.strides), dtype)};
}

std::int64_t Bridge::address_of(Handle tensor) {
  const std::optional<Layout> layout = describe(tensor);
  return layout && has_cpu_elements(*layout) ? as_number(layout->first_element) : 0;
}

}  // namespace lifetime
