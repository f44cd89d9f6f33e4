#pragma once

#include <map>

#include "harness/hosts/caller.hpp"
#include "harness/meters/free_watch.hpp"

namespace lifetime {

/// What has happened since the last look at a result.
enum class Occasion : std::uint8_t {
  /// It has just been returned, and the call's frees are in quarantine.
  returned,
  /// The same call was repeated, which may rightly write to its arguments again.
  repeated,
  called,
  other,
};

/// Follows the arrays in one result. It holds nothing between two looks.
class ResultWatch {
 public:
  /// What has become of its arrays, if anything. An error comes before a warning.
  Breach look(Caller& caller, Handle result, const std::string& name, Occasion occasion);

 private:
  struct Sighting {
    std::unique_ptr<FreeWatch> memory;
    std::optional<std::vector<std::byte>> values;
  };

  Breach examine(const FoundArray& array, Occasion occasion, Sighting& now);

  std::map<std::string, Sighting> arrays_;
};

}  // namespace lifetime
