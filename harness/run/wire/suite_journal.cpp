#include "harness/run/wire/suite_journal.hpp"

#include "harness/run/wire/json_support.hpp"

namespace lifetime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stack, title, frames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, kind, link, function, count, bytes, object, stacks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestObservation, id, process, calls, is_native, is_skipped,
                                   is_seen, unchecked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeterState, name, on, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteEntry::Test, token, observation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteEntry::Seen, tests, sighting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteEntry, tests, sightings, meters, blind_spots, modules,
                                   is_interrupted)

std::string encode(const SuiteEntry& entry) {
  return nlohmann::json(entry).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
         '\n';
}

std::string encode(const Sighting& sighting) {
  return nlohmann::json(sighting).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Sighting decode_sighting(std::string_view encoded) { return nlohmann::json::parse(encoded); }

SuiteEntry decode_suite_entry(std::string_view line) { return nlohmann::json::parse(line); }

}  // namespace lifetime
