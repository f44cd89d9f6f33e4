// The adapter of the reference library. Its argument names the fault to plant.

#include <lifetime_check/adapter.h>

#include "scenarios/faults/library.hpp"
#include "scenarios/faults/side_effects.hpp"

namespace lifetime::reference {
namespace {

// Static TLS, since the first use of dynamic TLS allocates.
[[gnu::tls_model("initial-exec")]] thread_local const char* last_error = "";

int refuse(const char* reason) {
  last_error = reason;
  return -1;
}

Array& array_of(void* tensor) { return *static_cast<Array*>(tensor); }

int give(Array array, void** tensor) {
  *tensor = new Array(std::move(array));
  return 0;
}

template <class Managed>
int import_struct(Managed* managed, void** tensor) try {
  const char* objection = objection_to(*managed);
  if (!objection) return give(adopt(managed), tensor);
  turn_down(managed);
  return refuse(objection);
} catch (const std::bad_alloc&) {
  return refuse("out of memory");
}

template <class Managed>
int export_struct(void* tensor, Managed** managed) try {
  *managed = export_array<Managed>(array_of(tensor));
  return *managed ? 0 : refuse("the legacy struct cannot say that the data is read-only");
} catch (const std::bad_alloc&) {
  return refuse("out of memory");
}

int make(const DLTensor* prototype, void** tensor) {
  const char* objection = objection_to(*prototype);
  return objection ? refuse(objection) : give(allocate(*prototype), tensor);
}

template <void (*Change)(Array&)>
int call(void* tensor) {
  Change(array_of(tensor));
  return 0;
}

void inspect(Array&) { leave_temporary(planted()); }

std::array<LifetimeCheckEntry, 2> entries{{
    {.function = "from_dlpack",
     .flags = LIFETIME_CHECK_RELEASES_ON_FAILURE,
     .import_legacy = import_struct,
     .import_versioned = import_struct},
    {.function = "to_dlpack", .export_legacy = export_struct, .export_versioned = export_struct},
}};

constexpr std::array<LifetimeCheckCall, 3> calls{{
    {"unsqueeze", call<unsqueeze>, LIFETIME_CHECK_MUTATES},
    {"rebind", call<rebind>, LIFETIME_CHECK_MUTATES},
    {"inspect", call<inspect>, 0},
}};

const LifetimeCheckAdapter adapter{
    .interface_version = LIFETIME_CHECK_ADAPTER_VERSION,
    .name = "reference",
    .version = LIFETIME_CHECK_VERSION,
    .entries = entries.data(),
    .entry_count = entries.size(),
    .drop = [](void* tensor) { delete &array_of(tensor); },
    .view = [](void* tensor, void** view) { return give(view_of(array_of(tensor)), view); },
    .make = make,
    .describe =
        [](void* tensor, DLTensor* description) {
          *description = describe(array_of(tensor));
          return 0;
        },
    .sync = collect_temporaries,
    .count = live_temporaries,
    .last_error = [] { return last_error; },
    .calls = calls.data(),
    .call_count = calls.size(),
};

}  // namespace
}  // namespace lifetime::reference

const LifetimeCheckAdapter* lifetime_check_adapter(const char* argument, const char** error) {
  using namespace lifetime::reference;
  const FaultInfo* info = find_fault(argument);
  if (!info && *argument != '\0') {
    *error = "the reference library has no such fault";
    return nullptr;
  }
  plant(info ? info->fault : Fault::none);
  // The fault is to promise nothing, and then to do both.
  if (planted() == Fault::unclear_ownership) entries[0].flags = 0;
  return &adapter;
}
