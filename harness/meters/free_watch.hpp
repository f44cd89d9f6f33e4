#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace lifetime {

/// Notices when the heap block around an address is freed. A freed block usually keeps its
/// contents, so reading it would show nothing. It needs the heap counter or AddressSanitizer.
class FreeWatch {
 public:
  FreeWatch(const void* address, std::string_view part);
  ~FreeWatch();
  FreeWatch(const FreeWatch&) = delete;
  FreeWatch& operator=(const FreeWatch&) = delete;

  bool was_freed() const;
  const void* address() const { return address_; }
  std::string_view part() const { return part_; }

 private:
  const void* address_;
  std::optional<std::size_t> slot_;
  std::string_view part_;
};

/// While it lives, freed blocks are held back instead of reused, so that it can tell whether an
/// address was freed before anyone could watch it. One at a time.
class Quarantine {
 public:
  Quarantine();
  ~Quarantine();
  Quarantine(const Quarantine&) = delete;
  Quarantine& operator=(const Quarantine&) = delete;

  static bool holds(const void* address);
};

}  // namespace lifetime
