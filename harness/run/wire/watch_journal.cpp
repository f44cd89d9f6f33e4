#include "harness/run/wire/watch_journal.hpp"

#include "harness/run/wire/sighting_json.hpp"

namespace lifetime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Census, milliseconds, activity, resident_bytes, shared_bytes,
                                   heap_bytes, gap_bytes, descriptors, threads, origins)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Portion, sighting, holder, held_by, is_bounded, is_own, births,
                                   whole_origins, shared_origins)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramSnapshot, censuses, is_last, has_other_threads, portions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WatchEntry, process, id, is_fork, census, begins_snapshot,
                                   snapshot, has_ended, unchecked)

std::string encode(const WatchEntry& entry) {
  return nlohmann::json(entry).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
         '\n';
}

WatchEntry decode_watch_entry(std::string_view line) { return nlohmann::json::parse(line); }

}  // namespace lifetime
