#pragma once

#include "harness/hosts/python/snapshot/cpython.hpp"

// What a snapshot knows of a free-threaded build, from 3.13 to 3.15. It keeps its objects in
// mimalloc, and a count in several parts.

namespace lifetime::snapshot {

/// Finds the fields whose place varies. False if it is not laid out as this file says.
bool learn_free_threading(const PyMemAllocatorEx& objects, bool has_debug_hooks);

/// Inside the allocator for objects: 1 or 2 if the collector has to find the new one, and else 0.
std::uint16_t collected_heap();

/// Zeros of that heap, to which no stale word points.
void* take_from_collected_heap(std::size_t size);

std::size_t size_in_mimalloc(Address block);

/// For a fork. Elsewhere another thread's part of a count cannot be read safely.
void count_for_all_threads();

/// Whether it is the word by which the interpreter finds a type for those parts.
bool is_in_table_of_types(Address place, Address type);

/// Whether no other thread can change an object while this one is attached to the interpreter.
bool is_alone_with_objects();

/// Takes the lock of a list or a dict, if that is needed and free.
class ContainerLock {
 public:
  explicit ContainerLock(Address object);
  ContainerLock(const ContainerLock&) = delete;
  ContainerLock& operator=(const ContainerLock&) = delete;
  ~ContainerLock();

  bool keeps_it_still() const { return is_still_ || mutex_ != nullptr; }

 private:
  bool is_still_;
  std::uint8_t* mutex_ = nullptr;
};

/// While it lives, no other thread changes an object.
class StoppedWorld {
 public:
  StoppedWorld();
  StoppedWorld(const StoppedWorld&) = delete;
  StoppedWorld& operator=(const StoppedWorld&) = delete;
  ~StoppedWorld();
};

}  // namespace lifetime::snapshot
