#pragma once

#include <optional>
#include <set>

#include "harness/model/run.hpp"
#include "harness/model/sighting.hpp"

// The processes that run tests append lines to one file in memory, and the command reads them. So
// what was seen outlives a crash.

namespace lifetime {

/// Names one run of one test, in any process.
using TestToken = std::int64_t;

inline constexpr int test_number_bits = 24;
inline TestToken token_of(std::int64_t process, std::uint32_t number) {
  return process << test_number_bits | number;
}

/// A part of a `Depth`, from one process.
struct TwinTally {
  std::int64_t twins = 0;
  std::int64_t unfinished = 0;
  std::int64_t aborts = 0;
  /// These are the same in each process.
  std::set<std::uint64_t> sites;
  std::set<std::uint64_t> failed_sites;
  std::set<std::string> functions;

  void add(const TwinTally& part);
  Depth depth(const std::set<std::string>& called) const;
};

struct SuiteEntry {
  struct Test {
    TestToken token = 0;
    /// It takes the place of what was said of the test before, and has no sightings.
    TestObservation observation;
  };

  struct Seen {
    std::vector<TestToken> tests;
    Sighting sighting;
  };

  std::vector<Test> tests;
  std::vector<Seen> sightings;
  std::vector<MeterState> meters;
  std::vector<Reason> blind_spots;
  /// Extensions that are checked from now on.
  Strings modules;
  /// The process is ending at someone's wish.
  bool is_interrupted = false;
  TwinTally twins;
};

/// One line, with its end.
std::string encode(const SuiteEntry& entry);
SuiteEntry decode_suite_entry(std::string_view line);

std::string encode(const Sighting& sighting);
Sighting decode_sighting(std::string_view encoded);

}  // namespace lifetime
