#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lifetime::reference {

/// What can be planted in the reference library. The last three are correct, and must trip nothing.
enum class Fault : std::uint8_t {
  none,
  missed_release,
  missed_release_empty,
  missed_release_refused,
  missed_release_rare,
  missed_release_view,
  double_release,
  double_release_rare,
  early_release,
  early_release_view,
  use_after_release,
  wrong_deleter_argument,
  wrong_deleter_argument_context,
  dangling_export,
  dangling_export_shape,
  dangling_export_scratch,
  deferred_release,
  heap_growth,
  heap_growth_rare,
  heap_growth_export,
  heap_growth_high_rank,
  heap_growth_vector,
  rss_growth,
  handle_growth,
  protocol,
  wrong_data,
  unclear_ownership,
  crash,
  hang,
  early_release_reimport_view,
  missed_release_third_export,
  missed_release_rebound_view,
  dangling_export_deep_view,
  wrong_data_second_reimport,
  missed_release_no_memory,
  double_release_no_memory,
  copies,
  releases_late,
  bounded_cache,
};

struct FaultInfo {
  Fault fault;
  /// Begins with the rule that it breaks, if it breaks one.
  std::string_view name;
  std::string_view about;
};

inline constexpr std::array<FaultInfo, 38> faults{{
    {Fault::missed_release, "missed-release", "never calls the deleter"},
    {Fault::missed_release_empty, "missed-release-empty", "skips the deleter when data is NULL"},
    {Fault::missed_release_refused, "missed-release-refused", "keeps a tensor that it refuses"},
    {Fault::missed_release_rare, "missed-release-rare", "skips the deleter once in 1,000"},
    {Fault::missed_release_view, "missed-release-view", "a view of an import never lets go of it"},
    {Fault::double_release, "double-release", "calls the deleter twice"},
    {Fault::double_release_rare, "double-release-rare", "calls the deleter twice once in 1,000"},
    {Fault::early_release, "early-release", "releases during the import, and keeps the pointer"},
    {Fault::early_release_view, "early-release-view", "a view of an import does not hold it"},
    {Fault::use_after_release, "use-after-release", "reads the shape after calling the deleter"},
    {Fault::wrong_deleter_argument, "wrong-deleter-argument",
     "gives the deleter a copy of the struct"},
    {Fault::wrong_deleter_argument_context, "wrong-deleter-argument-context",
     "gives the deleter the struct's context"},
    {Fault::dangling_export, "dangling-export", "an export does not hold the storage"},
    {Fault::dangling_export_shape, "dangling-export-shape",
     "an export's shape points into its owner"},
    {Fault::dangling_export_scratch, "dangling-export-scratch",
     "all exports keep their shape in one buffer"},
    {Fault::deferred_release, "deferred-release", "leaves a temporary per call to the collector"},
    {Fault::heap_growth, "heap-growth", "loses 96 bytes per import"},
    {Fault::heap_growth_rare, "heap-growth-rare", "loses one byte per 100 imports"},
    {Fault::heap_growth_export, "heap-growth-export", "loses 96 bytes per export"},
    {Fault::heap_growth_high_rank, "heap-growth-high-rank",
     "loses 96 bytes per import above rank 8"},
    {Fault::heap_growth_vector, "heap-growth-vector", "appends to a vector at every import"},
    {Fault::rss_growth, "rss-growth", "loses a mapped page per import"},
    {Fault::handle_growth, "handle-growth", "leaves a file open per import"},
    {Fault::protocol, "protocol", "accepts an unknown major version"},
    {Fault::wrong_data, "wrong-data", "ignores the byte offset"},
    {Fault::unclear_ownership, "unclear-ownership", "releases after some failures only"},
    {Fault::crash, "crash", "calls a NULL deleter"},
    {Fault::hang, "hang", "never returns from importing a negative stride"},
    {Fault::early_release_reimport_view, "early-release-reimport-view",
     "explore: a view of a re-import does not hold it"},
    {Fault::missed_release_third_export, "missed-release-third-export",
     "explore: a lent tensor's third live export never lets go"},
    {Fault::missed_release_rebound_view, "missed-release-rebound-view",
     "explore: rebinding a view of an import loses the import"},
    {Fault::dangling_export_deep_view, "dangling-export-deep-view",
     "explore: the export of a view of a view does not hold it"},
    {Fault::wrong_data_second_reimport, "wrong-data-second-reimport",
     "explore: the re-import of a re-import ignores strides"},
    {Fault::missed_release_no_memory, "missed-release-no-memory",
     "explore --fail-allocations: a failed import keeps the tensor"},
    {Fault::double_release_no_memory, "double-release-no-memory",
     "explore --fail-allocations: a failed import releases twice"},
    {Fault::copies, "copies", "correct: copies, and releases at once"},
    {Fault::releases_late, "releases-late", "correct: releases later, on another thread"},
    {Fault::bounded_cache, "bounded-cache", "correct: fills a cache of 20,000 entries"},
}};

/// Null if there is none of that name.
constexpr const FaultInfo* find_fault(std::string_view name) {
  for (const FaultInfo& info : faults) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

}  // namespace lifetime::reference
