#pragma once

#include <unistd.h>

#include <functional>

#include "harness/hosts/caller.hpp"
#include "harness/meters/leak_site.hpp"

namespace lifetime {

using Work = std::function<void()>;

/// Tells whether a tensor is still referenced after the harness has let go of it.
class OwnerWatch {
 public:
  virtual ~OwnerWatch() = default;
  virtual void before_drop() = 0;
  virtual bool is_alive() = 0;
};

/// A loaded target, as the engine drives it. The defaults suit a host with no lock, no collector
/// and no exceptions. The engine uses only the verbs and manners that `abilities` lists.
class Host {
 public:
  virtual ~Host() = default;

  /// The server fills in the entries, from the two lists below.
  Abilities abilities;
  std::vector<std::unique_ptr<Importer>> importers;
  std::vector<std::unique_ptr<Exporter>> exporters;
  /// For a target that is a user's function, or a checks file.
  std::unique_ptr<Caller> caller;
  std::unique_ptr<StackSource> stacks = std::make_unique<StackSource>();
  /// Why the process's size says nothing in this host, if it does not.
  Reason why_size_is_off;

  virtual Answer<Handle> make(const Tensor& tensor) = 0;
  virtual Answer<Handle> view(Handle tensor) = 0;
  /// Makes `abilities.calls[index]` on the tensor, and drops its result.
  virtual std::optional<Refusal> call(std::size_t index, Handle tensor) = 0;
  virtual void drop(Handle tensor) = 0;

  /// Its first element, if the adapter can tell without exporting; else null.
  virtual const void* address(Handle tensor) = 0;
  /// Its elements, if the adapter can show them without exporting; valid until the next call.
  virtual std::optional<Layout> show(Handle tensor, const Tensor& lent) = 0;

  /// The adapter's sync, then a collection.
  virtual void settle() = 0;
  /// The adapter's own count of native objects or bytes.
  virtual std::optional<std::int64_t> counter() = 0;

  /// Also collects what `exempt_survivors` took out; slow.
  virtual void collect_everything() {}
  /// Takes what is alive now out of later collections, to keep them quick.
  virtual void exempt_survivors() {}
  /// Finds the containers whose limit can be read. They are no leak, however large it is.
  virtual void find_bounded_caches() {}
  /// Takes out of those what they have gained since, or all that is new in them.
  virtual void trim_bounded_caches(bool /*wholly*/) {}
  /// Before the heap is read.
  virtual void empty_own_caches() {}
  /// Fills in the sample's figures for a collected heap.
  virtual void read_managed_heap(Sample&) {}
  /// Allocates one small object as the host's own code would, and keeps it.
  virtual void plant_leak() = 0;

  /// A host that has objects starts a snapshot's meters itself, and returns true.
  virtual bool start_snapshots(const std::string& /*library*/, int /*journal*/,
                               bool /*with_twins*/) {
    return false;
  }
  /// Clears away the host's own stale pointers.
  virtual void prepare_snapshot() {}
  /// For a snapshot's name of an object.
  virtual std::string in_users_words(const std::string& name) { return name; }

  /// What holds the host's objects among these blocks; "" if there are none. Nothing if the host
  /// itself keeps them for good.
  virtual std::optional<std::string> holder_of(const std::vector<TrackedBlock>&) { return ""; }

  /// `with_owner` also watches what owns its memory, where no ledger does.
  virtual std::unique_ptr<OwnerWatch> watch(Handle, bool /*with_owner*/) { return nullptr; }
  virtual void drop_in_cycle(Handle tensor) { drop(tensor); }

  /// Lets go of the tensor without closing it, which leaves that to its scope or the collector.
  virtual void forget(Handle tensor) { drop(tensor); }
  virtual void enter_scope() {}
  virtual void leave_scope() {}

  /// Runs `work` with an exception pending, and says whether the same one still is.
  virtual bool keeps_exception(const Work& work) {
    work();
    return true;
  }

  /// Runs `work` while other threads may use the host.
  virtual void unlocked(const Work& work) { work(); }
  /// Runs `work`, which uses the host, on a thread that the host did not start.
  virtual void entered(const Work& work) { work(); }

  /// Has `work` run while the host shuts down.
  virtual void at_shutdown(const Work&) {}

  virtual pid_t fork() { return ::fork(); }
};

}  // namespace lifetime
