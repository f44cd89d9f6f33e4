#include "harness/meters/snapshot/resources.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>

#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/redirection.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"
#include "harness/meters/snapshot/x86_64.hpp"

namespace lifetime::snapshot {
namespace {

struct OpenFile {
  Resource resource;
  ino_t inode = 0;
};

struct Resources {
  std::map<Address, Resource> mappings;
  std::map<int, OpenFile> files;
  std::map<pthread_t, Resource> threads;
};

/// Every hooked function takes at most six integers or pointers, and gives one.
using Function = long (*)(long, long, long, long, long, long);

template <class... Arguments>
long call_original(Address original, Arguments... arguments) {
  const std::array<long, 6> all{static_cast<long>(arguments)...};
  return std::bit_cast<Function>(original)(all[0], all[1], all[2], all[3], all[4], all[5]);
}

template <class Change>
void change_resources(Change change) {
  const int before = errno;
  const std::scoped_lock locked(records_lock);
  change(lasting<Resources>());
  errno = before;
}

void remove_pages(Range gone) {
  if (gone.end <= mapping_range.start || gone.start >= mapping_range.end) return;
  change_resources([&](Resources& all) {
    auto next = all.mappings.lower_bound(gone.start);
    if (next != all.mappings.begin() && std::prev(next)->second.pages.end > gone.start) --next;
    while (next != all.mappings.end() && next->first < gone.end) {
      const Resource whole = next->second;
      next = all.mappings.erase(next);
      for (const Range rest :
           {Range{whole.pages.start, gone.start}, Range{gone.end, whole.pages.end}}) {
        if (rest.start < rest.end) (all.mappings[rest.start] = whole).pages = rest;
      }
    }
  });
}

constinit Address original_mmap = 0;
constinit Address original_munmap = 0;
constinit Address original_mremap = 0;
/// A round number may be any data.
constinit std::atomic<Address> mapped_so_far = 0x2d37b000;

/// Where the caller leaves the place to the kernel, it is one that no stale word points to.
long hooked_mmap(Address wanted, std::size_t size, int protection, int flags, int file,
                 long offset) {
  constexpr Address room = mapping_range.end - mapping_range.start;
  const bool is_followed = wanted == 0 && protection != PROT_NONE && size < room / 16 &&
                           (protection & PROT_EXEC) == 0 && (flags & (MAP_FIXED | MAP_32BIT)) == 0;
  const std::uint32_t origin = is_followed ? origin_above(address_of(__builtin_dwarf_cfa())) : 0;
  if (origin != 0) {
    const Address used = mapped_so_far.fetch_add(page_ceiling(size) + page_size);
    wanted = mapping_range.start + page_floor(used % (room / 16 * 15));
  }
  const long mapped = call_original(original_mmap, wanted, size, protection, flags, file, offset);
  if (origin != 0 && std::cmp_equal(mapped, wanted)) {
    const Resource made{
        Resource::Kind::mapping, origin, period_here(), {wanted, page_ceiling(wanted + size)}};
    change_resources([&](Resources& all) { all.mappings[wanted] = made; });
  }
  return mapped;
}

long hooked_munmap(Address start, std::size_t size) {
  remove_pages({start, page_ceiling(start + size)});
  return call_original(original_munmap, start, size);
}

long hooked_mremap(Address start, std::size_t size, long new_size, long flags, long place) {
  remove_pages({start, page_ceiling(start + size)});
  return call_original(original_mremap, start, size, new_size, flags, place);
}

ino_t inode_of(int file) {
  struct stat status{};
  return fstat(file, &status) == 0 ? status.st_ino : 0;
}

void note_file(int file, std::uint32_t origin) {
  // A signal handler may have interrupted the holder of a lock.
  if (follows_all_code && (records_lock.is_held() || heap_lock.is_held())) return;
  change_resources([&](Resources& all) {
    all.files[file] = {{Resource::Kind::descriptor, origin, period_here()}, inode_of(file)};
  });
}

struct Opener {
  const char* name;
  /// The argument that gets two descriptors, where the result is none.
  int pair = -1;
};

constexpr auto openers = std::to_array<Opener>({{"open"},
                                                {"openat"},
                                                {"creat"},
                                                {"socket"},
                                                {"accept"},
                                                {"accept4"},
                                                {"dup"},
                                                {"eventfd"},
                                                {"epoll_create1"},
                                                {"memfd_create"},
                                                {"mkstemp"},
                                                {"pipe", 0},
                                                {"pipe2", 0},
                                                {"socketpair", 3}});
constinit std::array<Address, openers.size()> original_openers{};

template <std::size_t Number>
long hooked_opener(long first, long second, long third, long fourth) {
  const long result = call_original(original_openers[Number], first, second, third, fourth);
  const std::uint32_t origin = origin_above(address_of(__builtin_dwarf_cfa()));
  // A signal handler or a child of vfork may open a file too, and must not wait for a lock.
  if (origin == 0 || static_cast<int>(result) < 0) return result;
  if constexpr (openers[Number].pair < 0) {
    note_file(static_cast<int>(result), origin);
  } else {
    for (const int file : at<std::array<int, 2>>(openers[Number].pair == 0 ? first : fourth))
      note_file(file, origin);
  }
  return result;
}

/// libc keeps so much of an ended thread's stack for the next, with all that was left in it.
constexpr std::size_t kept_stack_size = std::size_t{16} << 10;

struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
  Resource resource;
};

std::size_t size_of_own_stack() {
  pthread_attr_t attributes;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return size;
}

void* run_thread(void* given) {
  // A thread may also end by unwinding.
  struct Running {
    explicit Running(const Resource& resource) : is_followed(resource.origin != 0) {
      if (is_followed)
        change_resources([&](Resources& all) { all.threads[pthread_self()] = resource; });
    }
    ~Running() {
      // No further: a page that libc then has to give back interrupts every core.
      if (has_room) wipe_stack_down_to(page_floor(address_of(this)) - kept_stack_size);
      if (is_followed) change_resources([](Resources& all) { all.threads.erase(pthread_self()); });
    }

    bool is_followed;
    bool has_room = size_of_own_stack() >= 12 * kept_stack_size;
  };
  const ThreadStart start = *static_cast<ThreadStart*>(given);
  std::free(given);
  const Running running(start.resource);
  return start.routine(start.argument);
}

constinit Address original_pthread_create = 0;

long hooked_pthread_create(Address thread, Address attributes, void* (*routine)(void*),
                           void* argument) {
  const std::uint32_t origin = origin_above(address_of(__builtin_dwarf_cfa()));
  // Until the thread runs, this is what keeps the argument reachable.
  ++this_thread.excused;
  auto* start = static_cast<ThreadStart*>(std::malloc(sizeof(ThreadStart)));
  --this_thread.excused;
  if (!start) return EAGAIN;
  *start = {routine, argument, {Resource::Kind::thread, origin, period_here()}};
  const auto error = static_cast<int>(call_original(original_pthread_create, thread, attributes,
                                                    address_of(run_thread), address_of(start)));
  if (error != 0) std::free(start);
  return error;
}

}  // namespace

bool watch_resources() {
  std::vector<Redirection> redirections{
      {"munmap", address_of(hooked_munmap), &original_munmap},
      {"mremap", address_of(hooked_mremap), &original_mremap},
      {"mmap", address_of(hooked_mmap), &original_mmap},
      {"pthread_create", address_of(hooked_pthread_create), &original_pthread_create}};
  [&]<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    (redirections.push_back(
         {openers[Numbers].name, address_of(hooked_opener<Numbers>), &original_openers[Numbers]}),
     ...);
  }(std::make_index_sequence<openers.size()>{});
  lasting<Resources>();
  return redirect(redirections, Sweep::globals);
}

std::vector<Resource> open_resources() {
  const auto& all = lasting<Resources>();
  std::vector<Resource> open;
  open.reserve(all.mappings.size() + all.files.size() + all.threads.size());
  for (const auto& [start, mapping] : all.mappings) open.push_back(mapping);
  for (const auto& [number, file] : all.files) {
    if (inode_of(number) == file.inode) open.push_back(file.resource);
  }
  for (const auto& [id, thread] : all.threads) open.push_back(thread);
  return open;
}

void forget_mapping(Address start) {
  change_resources([&](Resources& all) { all.mappings.erase(start); });
}

}  // namespace lifetime::snapshot
