#pragma once

#include "harness/meters/snapshot/observed.hpp"

// A fork shares open files and some memory with its parent. These end that.

namespace lifetime::snapshot {

/// A file or a folder is opened again, for reading at the same position. All else but `kept`
/// becomes /dev/null. False if one of them is still shared.
bool replace_descriptors(int kept);

/// Each is moved away, and its pages are copied back when they are touched.
bool replace_shared_mappings();

enum class SharedTouch : std::uint8_t { none, copied, of_a_device };
/// For a handler of faults.
SharedTouch absorb_shared_touch(Address address);

}  // namespace lifetime::snapshot
