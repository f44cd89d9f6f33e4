#include "harness/twins/call_sites.hpp"

#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {

Address checked_frame_of(std::uint32_t origin) {
  const auto& frames = origin_numbered(origin).frames;
  const auto* found = std::ranges::find_if(frames, is_checked_code);
  return found == frames.end() ? 0 : *found;
}

std::optional<CallSite> call_site_of(std::uint32_t origin) {
  const Origin& known = origin_numbered(origin);
  CallSite site{checked_frame_of(origin)};
  if (site.place == 0 || known.call == 0 || known.is_through_callback) return std::nullopt;
  for (const Address frame : known.frames) site.context = site.context * 0x9e3779b97f4a7c15 + frame;
  return site;
}

std::uint64_t portable_name_of(Address place) {
  return stable_hash(module_name_at(place)) + place - module_around(place).start;
}

bool TriedSites::lacks(const CallSite& site) const {
  constexpr std::size_t most_contexts = 24;
  const auto known = contexts_.find(site.place);
  return known == contexts_.end() ||
         (known->second.size() < most_contexts && !contains(known->second, site.context));
}

bool TriedSites::add(const CallSite& site) {
  if (!lacks(site)) return false;
  contexts_[site.place].push_back(site.context);
  return true;
}

}  // namespace lifetime::snapshot
