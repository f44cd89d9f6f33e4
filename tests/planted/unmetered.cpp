// A library that loses 40 bytes per call, in several ways of reaching an allocator.

#include <dlfcn.h>

#include <cstdlib>

namespace {
void* volatile escaped;
}

extern "C" {

void by_malloc() { escaped = std::malloc(40); }

void by_new() { escaped = new char[40]; }

void by_pointer() {
  static auto* const allocate = reinterpret_cast<void* (*)(std::size_t)>(
      dlsym(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), "malloc"));
  escaped = allocate(40);
}

void balanced() {
  escaped = new char[40];
  delete[] static_cast<char*>(escaped);
  escaped = std::malloc(40);
  std::free(escaped);
}

#ifdef WITH_MALLOCX
void* mallocx(std::size_t size, int flags);
void by_extension() { escaped = mallocx(40, 0); }
#endif
}
