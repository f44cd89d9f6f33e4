#include "harness/hosts/managed/lent_arrays.hpp"

namespace lifetime {

void LentArrays::add(Blob& blob) {
  const std::scoped_lock lock(mutex_);
  out_.push_back(&blob);
}

void LentArrays::add_import(Handle tensor, Blob& blob, std::int64_t array_address) {
  if (!blob.lender->is_guarded()) return;
  const std::scoped_lock lock(mutex_);
  add_if_inside(tensor, blob, array_address);
}

void LentArrays::add_view(Handle view, Handle tensor) {
  const std::scoped_lock lock(mutex_);
  const auto parent = aliases_.find(tensor);
  if (parent == aliases_.end()) return;
  add_if_inside(view, *parent->second.blob, parent->second.address - parent->second.offset);
}

void LentArrays::add_if_inside(Handle tensor, Blob& blob, std::int64_t array_address) {
  const std::int64_t address = bridge_.address_of(tensor);
  const std::int64_t offset = address - array_address;
  if (offset >= 0 && offset < byte_range(blob.lender->tensor()).value_or(ByteRange{}).end) {
    aliases_[tensor] = {&blob, offset, address};
  }
}

void LentArrays::remove_holder(Handle tensor) {
  const std::scoped_lock lock(mutex_);
  aliases_.erase(tensor);
}

const void* LentArrays::address_in_blob(Handle tensor) {
  const std::scoped_lock lock(mutex_);
  auto alias = aliases_.find(tensor);
  if (alias == aliases_.end()) return nullptr;
  Blob& blob = *alias->second.blob;
  // The runtime may have collected by itself.
  if (blob.releases == 0 && is_gone(blob)) {
    std::erase(out_, &blob);
    release(blob);
  }
  alias = aliases_.find(tensor);
  // A holder of the target's own copy shares nothing, and is of interest only once that is gone.
  const bool is_sound_copy = (blob.traits & loan::source_object) != 0 && blob.releases == 0;
  return alias == aliases_.end() || is_sound_copy ? nullptr : blob.data + alias->second.offset;
}

void LentArrays::release_the_gone() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(out_, [&](Blob* blob) {
    if (!is_gone(*blob)) return false;
    release(*blob);
    return true;
  });
  // Its capacity would pass for the target's memory.
  out_.shrink_to_fit();
}

bool LentArrays::is_gone(Blob& blob) {
  const std::int64_t array =
      bridge_.insist({.request = Request::find_array, .key = as_number(&blob)}).address;
  bool is_left_behind = false;
  for (auto next = aliases_.begin(); next != aliases_.end();) {
    const auto entry = next++;
    Alias& alias = entry->second;
    if (alias.blob != &blob) continue;
    const std::int64_t address = bridge_.address_of(entry->first);
    if (array != 0 && address == array + alias.offset) {
      // It is pinned, or the holder refers to the array itself and moves with it.
      alias.address = address;
    } else if (address == alias.address) {
      is_left_behind = true;
    } else {
      aliases_.erase(entry);
    }
  }
  return array == 0 || is_left_behind;
}

}  // namespace lifetime
