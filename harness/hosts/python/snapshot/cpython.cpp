#include "harness/hosts/python/snapshot/cpython.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

#include "harness/meters/safe_memory.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

Address symbol_address(const char* name) { return address_of(dlsym(RTLD_DEFAULT, name)); }

constinit std::array<std::atomic<Address>, 4096> known_pools;

}  // namespace

bool learn_interpreter() {
  const Address type = address_of(&PyType_Type);
  cpython.minor = static_cast<int>(std::strtol(Py_GetVersion() + 2, nullptr, 10));
  cpython.extra_header = at<Address>(type + 8) == type ? 0 : 16;
  cpython.constants = {symbol_address("_Py_NoneStruct"), symbol_address("_Py_TrueStruct"),
                       symbol_address("_Py_FalseStruct"),
                       symbol_address("_Py_NotImplementedStruct")};
  type_offset = 8 + cpython.extra_header;
  cpython.code_type = symbol_address("PyCode_Type");
  cpython.modules = address_of(PyImport_GetModuleDict());
  cpython.frame_type = symbol_address("PyFrame_Type");
  cpython.function_type = symbol_address("PyFunction_Type");
  cpython.weak_reference_types = {symbol_address("_PyWeakref_RefType"),
                                  symbol_address("_PyWeakref_ProxyType"),
                                  symbol_address("_PyWeakref_CallableProxyType")};
  cpython.counting_functions = {symbol_address("_Py_IncRef"), symbol_address("_Py_DecRef")};
  set_host_code(module_around(address_of(PyThreadState_Get)),
                symbol_address("_PyEval_EvalFrameDefault"));
  const Address list = address_of(&PyList_Type);
  const auto name = peek(&at<std::array<char, 5>>(field_of(list, TypeField::name)));
  return type_of(type) == type && name && std::string_view(name->data(), 4) == "list" &&
         has_flag(list, list_subclass) && has_flag(type, type_subclass) &&
         field_of(list, TypeField::base) == field_of(type, TypeField::base);
}

bool is_subtype(Address type, Address base) {
  while (type != 0 && type != base) type = field_of(type, TypeField::base);
  return type != 0;
}

bool is_constant(Address object) {
  return is_host_code(object) && !has_flag(type_of(object), type_subclass);
}

Address header_size(Address type) {
  const bool is_managed = cpython.minor >= 11 && has_flag(type, managed_dict | managed_weakref);
  const bool is_linked = has_flag(type, has_gc) && !cpython.is_free_threaded();
  return (is_linked ? gc_header_size : 0) + (is_managed ? 16 : 0);
}

bool can_traverse(Address object) {
  const Address type = type_of(object);
  if (!has_flag(type, has_gc) || field_of(type, TypeField::traverse) == 0) return false;
  if (type == address_of(&PyTuple_Type) || type == address_of(&PyDict_Type)) return true;
  // A static type has no header of the collector's.
  if (has_flag(type, type_subclass) && !has_flag(object, heap_type)) return false;
  return cpython.is_free_threaded() ? has_bit(object, tracked_bit) : next_in_gc_list(object) != 0;
}

std::vector<Address> running_frames() {
  std::vector<Address> frames;
  for (Address frame = cpython.minor < 11 ? address_of(PyEval_GetFrame()) : 0; frame != 0;
       frame = field_of(frame, 24))
    frames.push_back(frame);
  return frames;
}

Address end_of_frame(Address frame) {
  return frame + field_of(cpython.frame_type, TypeField::basic_size) - 8 + 8 * field_of(frame, 16);
}

Range unused_items(Address list) {
  const auto length = static_cast<std::int64_t>(field_of(list, 16));
  const auto room = static_cast<std::int64_t>(field_of(list, 32));
  const Address items = field_of(list, 24);
  return room > length && length >= 0 ? Range{items + 8 * length, items + 8 * room} : Range{};
}

Address pointer_in_int(Address type_place) {
  // From 3.12 on, the sign and a flag stand below the number of digits, which have 30 bits each.
  const Address size = at<Address>(type_place + 8);
  if ((cpython.minor >= 12 ? size >> 3U : size) != 2) return 0;
  return Address{at<std::uint32_t>(type_place + 20)} << 30U | at<std::uint32_t>(type_place + 16);
}

void copy_one_digit(Address from, Address to) {
  const Address shared_flag = cpython.minor >= 12 ? 4 : 0;
  field_of(to, 16) = field_of(from, 16) & ~shared_flag;
  // Before 3.11, zero has no digit.
  const bool has_digit = cpython.minor >= 11 || field_of(from, 16) != 0;
  at<std::uint32_t>(to + object_header_size() + 8) =
      has_digit ? at<std::uint32_t>(from + object_header_size() + 8) : 0;
}

Range unused_frames() {
  // The thread's state has a chunk, its top and its end side by side, in a place that varies.
  constexpr Address searched = 400;
  const Address state = address_of(PyThreadState_Get());
  for (Address place = state; cpython.minor >= 11 && place < state + searched; place += 8) {
    const auto words = peek(&at<std::array<Address, 3>>(place));
    if (!words) break;
    const auto [chunk, top, end] = *words;
    if (chunk != 0 && chunk < top && top <= end && peek(&at<Address>(chunk + 8)) == end - chunk)
      return {top, end};
  }
  return {};
}

bool is_bounded_container(Address object) {
  for (Address type = type_of(object); type != 0; type = field_of(type, TypeField::base)) {
    if (*name_of_type(type) != 'c' && *name_of_type(type) != 'f') continue;
    const std::string_view name = name_of_type(type);
    if (name == "collections.deque") return field_of(object, 64) != UINTPTR_MAX;
    if (name == "functools._lru_cache_wrapper") return field_of(object, 96) != UINTPTR_MAX;
  }
  return false;
}

std::string letters_of(Address string) {
  constexpr ssize_t longest = 4096;
  std::string letters;
  const auto add = [&](std::uint32_t byte) { letters += static_cast<char>(byte); };
  for (ssize_t i = 0, size = std::min(PyUnicode_GetLength(as_object(string)), longest); i < size;
       ++i) {
    const std::uint32_t letter = PyUnicode_ReadChar(as_object(string), i);
    // A file's name has a surrogate for each byte that is no text.
    if (letter < 0x80 || letter >> 8U == 0xdc) {
      add(letter);
      continue;
    }
    const unsigned more = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    add(0xff80U >> more | letter >> 6 * more);
    for (unsigned left = more; left-- > 0;) add(0x80U | (letter >> 6 * left & 0x3fU));
  }
  return letters;
}

void forget_pools() {
  for (std::atomic<Address>& pool : known_pools) pool = 0;
}

std::size_t size_in_pool(Address block) {
  struct PoolHeader {
    std::array<Address, 4> links;
    std::uint32_t arena, size_index, next_offset, last_offset;
  };
  for (const Address pool_size : {Address{16} << 10U, Address{4} << 10U}) {
    const Address pool = block / pool_size * pool_size;
    // Asking the kernel is dear, and a pool that has a block stays.
    std::atomic<Address>& known = known_pools[pool / pool_size % known_pools.size()];
    const bool is_readable = pool == page_floor(block) || pool == known;
    const auto header = is_readable ? at<PoolHeader>(pool) : peek(&at<PoolHeader>(pool));
    if (!header || header->size_index >= 32) continue;
    const std::size_t size = 16 * (header->size_index + std::size_t{1});
    const Address first = pool + sizeof(PoolHeader);
    if (header->last_offset != pool_size - size || block < first || (block - first) % size != 0 ||
        block - pool >= header->next_offset)
      continue;
    if (is_observing) known = pool;
    return size;
  }
  return 0;
}

}  // namespace lifetime::snapshot
