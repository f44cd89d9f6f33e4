#pragma once

#include <functional>
#include <vector>

#include "harness/meters/snapshot/observed.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime::snapshot {

inline constexpr Address page_size = 4096;
constexpr Address page_floor(Address address) { return address / page_size * page_size; }
constexpr Address page_ceiling(Address address) { return page_floor(address + page_size - 1); }

// These go straight to the kernel, past every hook.
bool map_exactly(Range pages, int protection);
/// For writable memory that ends with the page of `from`.
bool extend_mapping(Address from, Address to);
void unmap(Range pages);
bool protect(Range pages, int protection);
/// Makes anonymous memory zeros, and gives whole pages back.
void wipe(Range range);

struct Region : Range {
  bool is_writable = false;
  bool is_main_stack = false;
};

/// The private memory in which a program can have stored a pointer, in order.
std::vector<Region> private_regions();

struct SharedRegion : Range {
  int protection = 0;
  bool is_device = false;
};

std::vector<SharedRegion> shared_regions();

/// Other than a library or a file of the system's. A mapping keeps its file open, and locked.
bool maps_a_file();

/// Leaves out the pages that were never touched, of which a program may reserve terabytes.
class TouchedPages {
 public:
  TouchedPages();
  void visit(Range range, const std::function<void(Range)>& visitor) const;

 private:
  Descriptor table_;
};

/// The segments of the loaded library or program that has this address.
Range module_around(Address address);

/// Those that stay writable.
Range globals_around(Address address);

/// The segments of the meters.
Range own_module();

}  // namespace lifetime::snapshot
