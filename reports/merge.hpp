#pragma once

#include "reports/saved_run.hpp"

namespace lifetime {

/// One run from all of its shards, judged again and with no baseline applied. Throws InputError if
/// a shard is missing, doubled, interrupted or of another run.
Run merge_shards(std::vector<SavedRun> shards);

}  // namespace lifetime
