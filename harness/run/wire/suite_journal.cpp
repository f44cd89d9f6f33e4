#include "harness/run/wire/suite_journal.hpp"

#include <algorithm>

#include "harness/run/wire/sighting_json.hpp"

namespace lifetime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TwinTally, twins, unfinished, aborts, sites, failed_sites,
                                   functions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestObservation, id, process, calls, is_native, is_skipped,
                                   is_seen, unchecked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeterState, name, on, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteEntry::Test, token, observation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteEntry::Seen, tests, sighting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteEntry, tests, sightings, meters, blind_spots, modules,
                                   is_interrupted, twins)

void TwinTally::add(const TwinTally& part) {
  twins += part.twins;
  unfinished += part.unfinished;
  aborts += part.aborts;
  sites.insert(part.sites.begin(), part.sites.end());
  failed_sites.insert(part.failed_sites.begin(), part.failed_sites.end());
  functions.insert(part.functions.begin(), part.functions.end());
}

Depth TwinTally::depth(const std::set<std::string>& called) const {
  Depth all{twins,
            unfinished,
            aborts,
            std::ssize(sites),
            std::ssize(failed_sites),
            std::ssize(functions)};
  std::ranges::set_difference(functions, called, std::back_inserter(all.uncalled));
  return all;
}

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
