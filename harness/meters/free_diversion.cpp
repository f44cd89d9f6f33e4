#include "harness/meters/free_diversion.hpp"

#include <map>
#include <mutex>

#include "harness/meters/heap_counter.hpp"

namespace lifetime {
namespace {

using BlobsByData = std::map<const void*, Blob*>;

// The table's own frees, and a release's, come back here; static TLS, since dynamic TLS allocates.
[[gnu::tls_model("initial-exec")]] thread_local bool inside_diversion = false;

std::mutex table_lock;
// Never destroyed: blobs are freed while the process ends.
BlobsByData& blobs_by_data = *new BlobsByData;

template <class Use>
void use_table(Use use) {
  const std::scoped_lock locked(table_lock);
  inside_diversion = true;
  use(blobs_by_data);
  inside_diversion = false;
}

bool takes_blob(void* pointer) noexcept {
  if (inside_diversion) return false;
  Blob* blob = nullptr;
  use_table([&](BlobsByData& table) {
    const auto found = table.find(pointer);
    if (found == table.end()) return;
    blob = found->second;
    // A guarded address is never reused, so a second free of it is still counted.
    if (!blob->lender->is_guarded() && blob->releases >= 0) table.erase(found);
  });
  if (blob) release(*blob);
  return blob != nullptr;
}

}  // namespace

bool can_divert_free() { return lifetime_check_heap_divert != nullptr; }

void release_on_free(Blob& blob) {
  use_table([&](BlobsByData& table) { table[blob.data] = &blob; });
  lifetime_check_heap_divert(takes_blob);
}

void stop_release_on_free(const Blob& blob) {
  if (blob.lender->is_guarded()) return;
  use_table([&](BlobsByData& table) { table.erase(blob.data); });
}

}  // namespace lifetime
