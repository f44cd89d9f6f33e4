#pragma once

#include <map>

#include "harness/hosts/caller.hpp"
#include "harness/meters/free_watch.hpp"

namespace lifetime {

/// What has happened since the last look at a result.
enum class Occasion : std::uint8_t {
  /// It has just been returned, and the call's frees are in quarantine.
  returned,
  called,
  /// A check's arguments are gone.
  dropped,
  other,
};

/// Follows the arrays in one result. It holds nothing between two looks.
class ResultWatch {
 public:
  /// What has become of its arrays, if anything. An error comes before a warning.
  ViolationDetail look(Caller& caller, Handle result, const std::string& name, Occasion occasion);

 private:
  struct Watched {
    std::unique_ptr<FreeWatch> memory;
    std::optional<std::vector<std::byte>> values;
  };

  ViolationDetail examine(const FoundArray& array, Occasion occasion, Watched& now);

  std::map<std::string, Watched> arrays_;
  /// The labels of all that could be exported.
  Strings readable_;
};

}  // namespace lifetime
