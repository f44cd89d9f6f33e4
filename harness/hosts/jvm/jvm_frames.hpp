#pragma once

#include "harness/hosts/jvm/jni_api.hpp"

namespace lifetime {

/// From now on, a stack that ends at a native method goes on through its Java callers.
void follow_jvm_frames(jni::Machine& machine);

}  // namespace lifetime
