#pragma once

#include <map>

#include "harness/model/run.hpp"

namespace lifetime {

/// Names the frames of recorded stacks from their modules' ELF symbol tables.
class Symbols {
 public:
  /// Keeps the frames between the harness's own, and drops a stack that has none.
  std::vector<Stack> name_frames(const std::vector<Stack>& stacks);

 private:
  const std::string& name(const std::string& frame);

  std::map<std::string, std::string> known_;
};

}  // namespace lifetime
