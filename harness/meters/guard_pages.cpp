#include "harness/meters/guard_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <new>

#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

/// Well under the kernel's limit on mappings.
std::array<Blob, 8192> blobs;
std::atomic<std::size_t> blobs_used;

std::span<Blob> lent_blobs() { return {blobs.data(), std::min(blobs_used.load(), blobs.size())}; }

std::size_t whole_pages(std::size_t size) {
  const auto page = static_cast<std::size_t>(getpagesize());
  return std::max<std::size_t>((size + page - 1) / page, 1) * page;
}

template <class Predicate>
Blob* newest_blob_that(Predicate matches) {
  const std::span<Blob> lent = lent_blobs();
  const auto found = std::find_if(lent.rbegin(), lent.rend(), matches);
  return found == lent.rend() ? nullptr : &*found;
}

std::string_view part_at(const Blob& blob, const void* address) {
  if ((blob.traits & loan::named) != 0) return blob.parameter;
  if (address >= blob.storage.data()) return "data";
  if (address >= blob.strides) return "strides";
  return address >= blob.shape ? "shape" : "struct";
}

}  // namespace

Blob& new_guarded_blob(std::size_t descriptor_size, std::size_t rank, std::size_t storage_size) {
  const std::size_t shape_offset = whole_pages(descriptor_size);
  const std::size_t storage_offset = shape_offset + whole_pages(rank * 16);
  const std::size_t size = storage_offset + whole_pages(storage_size);
  const std::size_t index = blobs_used++;
  if (index >= blobs.size()) {
    // Whatever the target made of a failure here would be the harness's doing.
    record(journal().progress().job, EventKind::given_up, Reason{Why::blobs_full});
    journal().progress().complete = true;
    _exit(0);
  }
  void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  Blob& blob = blobs[index];
  blob.pages = {static_cast<std::byte*>(mapping), size};
  blob.descriptor = mapping;
  blob.shape = reinterpret_cast<std::int64_t*>(&blob.pages[shape_offset]);
  blob.strides = blob.shape + rank;
  blob.storage = blob.pages.subspan(storage_offset);
  return blob;
}

Blob& new_fenced_blob(std::size_t storage_size) {
  const std::size_t size = whole_pages(storage_size);
  Blob& blob = new_guarded_blob(0, 0, size + whole_pages(1));
  mprotect(&blob.storage[size], whole_pages(1), PROT_NONE);
  blob.storage = blob.storage.first(size);
  return blob;
}

void guard(Blob& blob) noexcept {
  mprotect(blob.pages.data(), blob.pages.size(), PROT_NONE);
  // The struct keeps its contents, so that a second call through its deleter field is counted.
  madvise(blob.storage.data(), blob.storage.size(), MADV_DONTNEED);
}

void guard_descriptor(Blob& blob) noexcept {
  mprotect(blob.descriptor, reinterpret_cast<std::byte*>(blob.shape) - blob.pages.data(),
           PROT_NONE);
}

Blob* guarded_blob_at(const void* address) noexcept {
  return newest_blob_that([&](const Blob& blob) {
    return address >= blob.pages.data() && address < blob.pages.data() + blob.pages.size();
  });
}

Blob* newest_unreleased_blob() noexcept {
  return newest_blob_that([](const Blob& blob) {
    return blob.lender && blob.releases == 0 &&
           (blob.traits & (loan::source_object | loan::part)) == 0;
  });
}

bool absorb_touch(const void* address) noexcept {
  Blob* blob = guarded_blob_at(address);
  if (!blob || (blob->releases == 0 && (blob->traits & loan::transient) == 0)) return false;
  blob->lender->mark_misused();
  record_with_stack(
      blob->lender->job(),
      {.kind = EventKind::touched, .blob = blob->number, .text = part_at(*blob, address)});
  return mprotect(blob->pages.data(), blob->pages.size(), PROT_READ | PROT_WRITE) == 0;
}

bool guarded_blobs_run_short() { return blobs_used > blobs.size() / 2; }

}  // namespace lifetime
