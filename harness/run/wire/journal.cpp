#include "harness/run/wire/journal.hpp"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <cstring>
#include <system_error>

namespace lifetime {
namespace {

constexpr std::size_t first_record = 128;
constexpr std::size_t room = Journal::capacity - first_record;
static_assert(sizeof(Journal::Progress) <= first_record);

struct Header {
  std::uint32_t text_size;
  std::uint32_t stack_size;
  std::int32_t job;
  std::int32_t step;
  std::int32_t blob;
  EventKind kind;
  std::uint8_t code;
  bool on_other_thread;
  /// Set last: a writer can be killed at any point.
  std::atomic<bool> whole;
  std::int64_t value;
};

std::size_t record_size(std::size_t text_size, std::size_t stack_size) {
  return (sizeof(Header) + text_size + stack_size + 7) / 8 * 8;
}

}  // namespace

// System V memory, since a memfd is subject to the user's limit on file sizes.
Journal::Journal() : Journal(shmget(IPC_PRIVATE, capacity, IPC_CREAT | SHM_NORESERVE | 0600)) {
  shmctl(id_, IPC_RMID, nullptr);
}

Journal::Journal(int id) : id_(id), memory_(static_cast<std::byte*>(shmat(id, nullptr, 0))) {
  if (reinterpret_cast<std::intptr_t>(memory_) == -1) {
    throw std::system_error(errno, std::generic_category(), "cannot share memory");
  }
}

Journal::~Journal() { shmdt(memory_); }

void Journal::append(int job, const Record& record, bool on_other_thread) noexcept {
  const std::size_t size = record_size(record.text.size(), record.stack.size());
  const std::size_t offset = progress().used.fetch_add(size);
  if (offset + size > room) {
    if (offset <= room) progress().overflowed_in = progress().job.load();
    return;
  }
  auto* header = reinterpret_cast<Header*>(memory_ + first_record + offset);
  header->text_size = static_cast<std::uint32_t>(record.text.size());
  header->stack_size = static_cast<std::uint32_t>(record.stack.size());
  header->job = job;
  header->step = progress().job == job ? progress().step.load() : no_step;
  header->blob = record.blob;
  header->kind = record.kind;
  header->code = record.code;
  header->on_other_thread = on_other_thread;
  header->value = record.value;
  char* after_text = std::ranges::copy(record.text, reinterpret_cast<char*>(header + 1)).out;
  std::ranges::copy(record.stack, after_text);
  header->whole.store(true, std::memory_order_release);
}

std::vector<std::pair<int, Event>> Journal::read() const {
  std::vector<std::pair<int, Event>> events;
  const std::size_t used = std::min<std::size_t>(progress().used, room);
  for (std::size_t offset = 0; offset + sizeof(Header) <= used;) {
    const auto* header = reinterpret_cast<const Header*>(memory_ + first_record + offset);
    offset += record_size(header->text_size, header->stack_size);
    if (offset > used || !header->whole.load(std::memory_order_acquire)) continue;
    const char* bytes = reinterpret_cast<const char*>(header + 1);
    events.emplace_back(
        header->job,
        Event{header->kind, header->step, header->blob, header->value, header->on_other_thread,
              std::string(bytes, header->text_size),
              std::string(bytes + header->text_size, header->stack_size), header->code});
  }
  return events;
}

void Journal::detach() noexcept {
  const void* own = mmap(memory_, capacity, PROT_READ | PROT_WRITE,
                         MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (own == MAP_FAILED) _exit(1);
}

bool Journal::has_overflowed() const { return progress().used > room; }

void Journal::clear() {
  std::memset(memory_, 0, first_record + std::min<std::size_t>(progress().used, room));
  progress().job = no_job;
  progress().step = no_step;
}

}  // namespace lifetime
