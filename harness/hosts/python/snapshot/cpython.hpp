#pragma once

#include <array>
#include <string>
#include <vector>

#include "harness/hosts/python/python_api.hpp"
#include "harness/meters/snapshot/observed.hpp"

// All that a snapshot knows of CPython beyond its stable ABI: the layouts of 3.9 to 3.15.

#pragma GCC visibility push(default)
extern "C" {

[[gnu::weak]] extern PyObject PyType_Type, PyLong_Type, PyFloat_Type, PyModule_Type,
    PyCFunction_Type, PyCapsule_Type;
[[gnu::weak]] extern PyObject* PyExc_RuntimeError;
[[gnu::weak]] void* PyCapsule_GetDestructor(PyObject*);
[[gnu::weak]] PyObject* PyModule_New(const char* name);
[[gnu::weak]] int PyModule_AddFunctions(PyObject* module, PyMethodDef* functions);
[[gnu::weak]] PyObject* PyObject_CallMethod(PyObject*, const char* name, const char* format, ...);
[[gnu::weak]] PyObject* PyDict_New();
[[gnu::weak]] int PyDict_SetItem(PyObject*, PyObject* key, PyObject* value);
[[gnu::weak]] ssize_t PyDict_Size(PyObject*);

[[gnu::weak]] PyThreadState* PyGILState_GetThisThreadState();
[[gnu::weak]] void PyMutex_Unlock(std::uint8_t* mutex);
[[gnu::weak]] void* PyInterpreterState_Get();
[[gnu::weak]] PyThreadState* PyThreadState_Get();
[[gnu::weak]] PyObject* PySys_GetObject(const char* name);
[[gnu::weak]] PyObject* PyEval_GetFrame();
[[gnu::weak]] PyObject* PyImport_GetModuleDict();
[[gnu::weak]] void* PyModule_GetDef(PyObject*);
[[gnu::weak]] void* PyModule_GetState(PyObject*);
[[gnu::weak]] PyObject* PyModule_GetDict(PyObject*);
[[gnu::weak]] PyObject* PyFloat_FromDouble(double);
[[gnu::weak]] PyObject* PyLong_FromLongLong(long long);
[[gnu::weak]] long long PyLong_AsLongLongAndOverflow(PyObject*, int* overflow);
[[gnu::weak]] const char* Py_GetVersion();
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] int Py_AddPendingCall(int (*function)(void*), void* argument);
[[gnu::weak]] int PyGILState_Check();
[[gnu::weak]] int PyGC_Disable();
[[gnu::weak]] void* PyInterpreterState_Main();
[[gnu::weak]] PyThreadState* PyInterpreterState_ThreadHead(void* interpreter);
[[gnu::weak]] PyThreadState* PyThreadState_Next(PyThreadState*);
[[gnu::weak]] int PyCode_Addr2Line(PyObject* code, int offset);
[[gnu::weak]] int PyUnstable_InterpreterFrame_GetLine(void* frame);
[[gnu::weak]] ssize_t PyUnicode_GetLength(PyObject*);
[[gnu::weak]] std::uint32_t PyUnicode_ReadChar(PyObject*, ssize_t index);
[[gnu::weak]] PyObject* PyImport_ImportModule(const char* name);
[[gnu::weak]] PyObject* PyEval_GetBuiltins();
[[gnu::weak]] PyObject* PyRun_StringFlags(const char*, int start, PyObject* globals,
                                          PyObject* locals, void* flags);
[[gnu::weak]] PyObject* PyDict_GetItemString(PyObject*, const char* key);
[[gnu::weak]] int PyErr_ExceptionMatches(PyObject* type);
[[gnu::weak]] extern PyObject* PyExc_Exception;
[[gnu::weak]] PyObject** dict_pointer_of(PyObject*) asm("_PyObject_GetDictPtr");

}  // extern "C"
#pragma GCC visibility pop

namespace lifetime::snapshot {

struct Interpreter {
  /// As in 3.MINOR.
  int minor = 0;
  /// What a free-threaded build adds to the header of every object.
  Address extra_header = 0;
  /// None, True, False and NotImplemented.
  std::array<Address, 4> constants{};
  Address frame_type = 0;
  Address function_type = 0;
  Address code_type = 0;
  /// `sys.modules`
  Address modules = 0;
  std::array<Address, 3> weak_reference_types{};
  /// What Py_INCREF and Py_DECREF call where they are not inlined; 0 where there is none.
  std::array<Address, 2> counting_functions{};

  /// A native worker has none.
  bool is_loaded() const { return minor != 0; }
  bool is_free_threaded() const { return extra_header != 0; }
};

inline constinit Interpreter cpython;

/// Fills `cpython` in. False if objects are not laid out as this file says.
bool learn_interpreter();

/// Offsets in a type object.
enum class TypeField : std::uint16_t {
  name = 24,
  basic_size = 32,
  dealloc = 48,
  vectorcall_offset = 56,
  as_async = 80,
  as_number = 96,
  as_sequence = 104,
  as_mapping = 112,
  call = 128,
  as_buffer = 160,
  flags = 168,
  traverse = 184,
  methods = 232,
  getset = 248,
  base = 256,
  get = 272,
  create = 312,
  mro = 344,
};

enum TypeFlag : std::uint32_t {
  managed_weakref = 1U << 3U,
  managed_dict = 1U << 4U,
  heap_type = 1U << 9U,
  has_vectorcall = 1U << 11U,
  has_gc = 1U << 14U,
  list_subclass = 1U << 25U,
  tuple_subclass = 1U << 26U,
  unicode_subclass = 1U << 28U,
  dict_subclass = 1U << 29U,
  type_subclass = 1U << 31U,
};

/// It ends with `tp_vectorcall`.
inline constexpr std::size_t type_size = 408;

inline Address& field_of(Address object, Address offset) {
  return at<Address>(object + cpython.extra_header + offset);
}
inline Address& field_of(Address type, TypeField field) {
  return field_of(type, static_cast<Address>(field));
}
inline Address& type_of(Address object) { return field_of(object, 8); }
inline bool has_flag(Address type, std::uint32_t flags) {
  return (field_of(type, TypeField::flags) & flags) != 0;
}
inline const char* name_of_type(Address type) { return &at<char>(field_of(type, TypeField::name)); }
inline PyObject* as_object(Address object) { return std::bit_cast<PyObject*>(object); }

bool is_subtype(Address type, Address base);

/// Of a built-in function: its PyMethodDef, and its first argument.
inline Address definition_of(Address function) { return field_of(function, 16); }
inline Address receiver_of(Address function) { return field_of(function, 24); }

/// For a free-threaded build. Where only the collector frees the object, that has a reference too.
std::int32_t count_in_parts(Address object);
/// It gives this for an immortal object, and where the parts cannot be added up.
inline constexpr std::int32_t not_counted = INT32_MAX;

inline std::int32_t count_of(Address object) {
  return cpython.is_free_threaded() ? count_in_parts(object) : at<std::int32_t>(object);
}

/// In a free-threaded build: whether the collector has that reference, and whether it tracks it.
enum CollectorBit : std::uint8_t { tracked_bit = 1, deferred_bit = 1U << 6U };
inline bool has_bit(Address object, CollectorBit bit) {
  return cpython.is_free_threaded() && (at<std::uint8_t>(object + 11) & bit) != 0;
}

/// Neither dead nor immortal.
inline bool is_counted(std::int32_t count) { return count > 0 && count < (1 << 30); }
/// A call may make an object so, as by interning it. A count that has fallen below zero is not.
inline bool is_immortal(Address object) {
  if (cpython.is_free_threaded()) return at<std::uint32_t>(object + 12) == UINT32_MAX;
  const std::int32_t count = count_of(object);
  return count < 0 && (cpython.minor >= 14 ? count != -1 : at<Address>(object) >> 32U == 0);
}
/// Whether it can be the header of an object. From 3.14 on, the top of a count has flags.
inline bool has_count(Address object) {
  return cpython.is_free_threaded() ? count_of(object) >= 0
                                    : (at<Address>(object) >> 32U & 0xffffU) == 0;
}

inline Address object_header_size() { return 16 + cpython.extra_header; }

/// None and the like, which have counts before 3.12.
bool is_constant(Address object);

/// Only builds with a GIL have it.
inline constexpr Address gc_header_size = 16;
inline Address next_in_gc_list(Address object) {
  return at<Address>(object - gc_header_size) & ~Address{3};
}

/// What its block has before an instance of the type.
Address header_size(Address type);

/// Whether the collector could call its `tp_traverse` now, or need not only since it has no cycle.
bool can_traverse(Address object);

/// Calls `visit` with each object that it owns a reference to, until that returns false.
template <class Visit>
void traverse(Address object, Visit visit) {
  using Visitor = int (*)(Address referent, void* visit);
  const Visitor visitor = [](Address referent, void* given) {
    return referent == 0 || (*static_cast<Visit*>(given))(referent) ? 0 : 1;
  };
  std::bit_cast<int (*)(Address, Visitor, void*)>(field_of(type_of(object), TypeField::traverse))(
      object, visitor, &visit);
}

/// Calls `visit` with each key that is a string, and its value.
template <class Visit>
void for_each_named(PyObject* dictionary, Visit visit) {
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (ssize_t place = 0; PyDict_Next(dictionary, &place, &key, &value) != 0;) {
    if (has_flag(type_of(address_of(key)), unicode_subclass))
      visit(address_of(key), address_of(value));
  }
}

/// The frames that this thread is running, before 3.11.
std::vector<Address> running_frames();
/// With its variables and its stack, before 3.11.
Address end_of_frame(Address frame);
inline bool is_interned(Address string) { return (field_of(string, 32) & 3U) != 0; }
inline Address code_of_function(Address function) { return field_of(function, 48); }
/// The slots of a list that are beyond its length.
Range unused_items(Address list);
/// Where a weak reference has its referent.
inline Range referent_in(Address reference) {
  return {reference + object_header_size(), reference + object_header_size() + 8};
}

/// The value of an int that has as many digits as a pointer needs, or 0. `type_place` is where the
/// object has its type, and 24 bytes can be read from there.
Address pointer_in_int(Address type_place);

/// Gives an int of one digit the value of a small one.
void copy_one_digit(Address from, Address to);

/// The part of this thread's stack of frames that is not in use. Empty before 3.11.
Range unused_frames();

/// Whether it is a `deque` or an `lru_cache` that has a limit.
bool is_bounded_container(Address object);
/// The dict in which an `lru_cache` has its entries; for a `deque`, no object.
inline Address table_of_cache(Address cache) { return field_of(cache, 72); }

/// A string's letters in UTF-8. It needs neither the GIL nor Python's allocator.
std::string letters_of(Address string);

/// The size of a block of pymalloc's, or 0.
std::size_t size_in_pool(Address block);
/// Before pymalloc gets blocks back, and so may unmap a pool.
void forget_pools();

}  // namespace lifetime::snapshot
