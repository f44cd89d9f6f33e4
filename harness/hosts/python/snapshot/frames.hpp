#pragma once

#include <functional>
#include <optional>

#include "harness/hosts/python/snapshot/cpython.hpp"

// Reads the frames that Python is running. Asking the interpreter would allocate, and take the GIL.

namespace lifetime::snapshot {

/// Offsets in a thread's state, a frame and a code object.
struct FrameLayout {
  Address innermost = 0;
  /// In 3.11 and 3.12 the state points to a record on the stack, which has the frame here.
  std::optional<Address> in_record;
  Address previous = 0;
  Address code = 0;
  Address position = 0;
  Address variables = 0;
  Address file_name = 0;
  Address variable_names = 0;
};

inline constinit FrameLayout frame_layout;

/// While Python code is running. False if frames are not laid out as this file says.
bool learn_frames();

inline Address innermost_frame(Address state) {
  const Address first = state == 0 ? 0 : at<Address>(state + frame_layout.innermost);
  return first != 0 && frame_layout.in_record ? at<Address>(first + *frame_layout.in_record)
                                              : first;
}

inline Address previous_frame(Address frame) { return at<Address>(frame + frame_layout.previous); }

/// 0 for one that only marks where native code has called Python.
inline Address code_in(Address frame) {
  const Address code = at<Address>(frame + frame_layout.code) & ~Address{7};
  return code != 0 && type_of(code) == cpython.code_type ? code : 0;
}

/// It tells the instructions of all code apart.
inline Address position_in(Address frame) {
  const Address place = frame + frame_layout.position;
  return cpython.minor >= 11 ? at<Address>(place)
                             : code_in(frame) + (Address{at<std::uint32_t>(place)} << 44U);
}

inline Address file_name_of(Address code) { return at<Address>(code + frame_layout.file_name); }
inline Address name_of_code(Address code) { return at<Address>(code + frame_layout.file_name + 8); }

int line_in(Address frame);

/// Calls `visit` with the name and the value of each that is set.
void for_each_variable(Address frame, const std::function<void(Address, Address)>& visit);

}  // namespace lifetime::snapshot
