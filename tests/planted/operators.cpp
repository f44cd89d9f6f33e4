// An allocator may have each of these itself, and not call its malloc or free.
#include <malloc.h>

#include <cstdlib>
#include <cstring>
#include <new>

extern "C" [[gnu::weak]] void free_sized(void*, std::size_t);
extern "C" [[gnu::weak]] void free_aligned_sized(void*, std::size_t, std::size_t);

namespace {

struct alignas(128) Aligned {
  char bytes[200];
};

// The compiler does not see what becomes of the block.
template <class Value>
Value* hidden(Value* block) {
  asm volatile("" : "+r"(block));
  return block;
}

}  // namespace

extern "C" void lose_with_new() { hidden(new char[100]); }

extern "C" void lose_with_aligned_new() { hidden(new Aligned); }

extern "C" void use_operators() {
  delete hidden(new int);
  delete[] hidden(new (std::nothrow) Aligned[2]);
  std::free(hidden(strdup("words")));
}

extern "C" void free_with_size() {
  if (free_sized) free_sized(hidden(std::malloc(100)), 100);
  if (free_aligned_sized) free_aligned_sized(hidden(memalign(64, 128)), 64, 128);
}
