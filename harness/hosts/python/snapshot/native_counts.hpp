#pragma once

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/count_log.hpp"

namespace lifetime::snapshot {

/// Follows the reference counts that native blocks keep for themselves, behind an object. A number
/// is taken for one if the object's deallocator lowers it by one and leaves the block. Like
/// `CallWatch`, it only says whom to blame for a block that is lost.
class NativeCountWatch {
 public:
  /// Before a call that has the object as its receiver.
  NativeCountWatch(const NativeFunction& function, Address object, bool is_dealloc);
  void finish() const;

 private:
  struct Copy {
    Identity block;
    std::array<std::int32_t, 96> numbers;
    std::size_t size;
  };

  const NativeFunction& function_;
  bool is_dealloc_;
  std::array<Copy, 2> copies_;
  std::size_t count_ = 0;
};

}  // namespace lifetime::snapshot
