#pragma once

#include "harness/hosts/python/python_api.hpp"
#include "harness/meters/snapshot/observed.hpp"

namespace lifetime::snapshot {

/// Has a native call commit a fault of each kind, as an extension would, and undoes what could
/// harm.
class PlantedFaults {
 public:
  static constexpr const char* function_name = "the planted faults";

  PlantedFaults(Period period, bool in_heap, bool in_objects);
  PlantedFaults(const PlantedFaults&) = delete;
  PlantedFaults& operator=(const PlantedFaults&) = delete;
  ~PlantedFaults();

 private:
  PyObject* holder_ = nullptr;
};

}  // namespace lifetime::snapshot
