#pragma once

#include <map>
#include <optional>
#include <vector>

#include "harness/twins/report.hpp"

namespace lifetime::snapshot {

/// Empty if no checked code is above the allocation, or Python code is in between.
std::optional<CallSite> call_site_of(std::uint32_t origin);

/// The first of the origin's frames that is in checked code, or 0.
Address checked_frame_of(std::uint32_t origin);

/// The same for a site in each process that has its library.
std::uint64_t portable_name_of(Address place);

/// The sites that twins have been given. A helper is failed for a few of its callers.
class TriedSites {
 public:
  bool lacks(const CallSite& site) const;
  /// Whether it lacked it.
  bool add(const CallSite& site);

 private:
  std::map<Address, std::vector<std::uint64_t>> contexts_;
};

}  // namespace lifetime::snapshot
