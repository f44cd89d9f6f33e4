#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "harness/model/dtype.hpp"

// The structs of Arrow's C data and C stream interfaces.

namespace lifetime {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema* out);
  int (*get_next)(ArrowArrayStream*, ArrowArray* out);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

struct ArrowPrimitive {
  char letter;
  DType dtype;
};

inline constexpr std::array<ArrowPrimitive, 11> arrow_primitives{{
    {'c', {kDLInt, 8}},
    {'s', {kDLInt, 16}},
    {'i', {kDLInt, 32}},
    {'l', {kDLInt, 64}},
    {'C', {kDLUInt, 8}},
    {'S', {kDLUInt, 16}},
    {'I', {kDLUInt, 32}},
    {'L', {kDLUInt, 64}},
    {'e', {kDLFloat, 16}},
    {'f', {kDLFloat, 32}},
    {'g', {kDLFloat, 64}},
}};

/// What findings call the root of an array that is no batch.
inline constexpr const char* arrow_root = "array";

/// As in "child 2, validity".
inline std::string part_of(const std::string& whole, const std::string& part) {
  return whole == arrow_root ? part : whole + ", " + part;
}

inline std::string child_of(const std::string& whole, std::int64_t index) {
  return part_of(whole, "child " + std::to_string(index));
}

}  // namespace lifetime
