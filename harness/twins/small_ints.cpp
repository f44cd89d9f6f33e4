#include "harness/twins/small_ints.hpp"

#include <string_view>

#include "harness/meters/loaded_module.hpp"

namespace lifetime::snapshot {
namespace {

constinit std::array<Address, 64> unshared_originals{};

/// It gives a new reference, and takes no more than four words or one double.
bool may_give_shared(std::string_view name) {
  constexpr auto others = std::to_array<std::string_view>(
      {"PyObject_GetAttr", "PyObject_GetAttrString", "PyObject_GetItem", "PySequence_GetItem",
       "PyList_GetItemRef", "PyIter_Next", "PyObject_Call", "PyObject_CallObject",
       "PyObject_CallNoArgs", "PyObject_CallOneArg", "PyObject_Vectorcall"});
  if (name == "PyNumber_Check" || name == "PyNumber_AsSsize_t") return false;
  return name.starts_with("PyLong_From") || name.starts_with("PyNumber_") ||
         std::ranges::count(others, name) > 0;
}

template <std::size_t Number>
Address unsharing_api(Address a, Address b, Address c, Address d, double e) {
  using Function = Address (*)(Address, Address, Address, Address, double);
  return unshared(std::bit_cast<Function>(unshared_originals[Number])(a, b, c, d, e));
}

bool is_small_int(Address object) {
  if (type_of(object) != address_of(&PyLong_Type)) return false;
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(as_object(object), &overflow);
  if (overflow != 0 || std::abs(value) > 1 << 16) return false;
  PyObject* other = PyLong_FromLongLong(value);
  Py_DecRef(other);
  return address_of(other) == object;
}

}  // namespace

Address unshared(Address object) {
  if (object == 0) return 0;
  Address copy = 0;
  if (is_small_int(object)) {
    copy = address_of(PyLong_FromLongLong(1 << 20));
    if (copy != 0) copy_one_digit(object, copy);
  } else if (type_of(object) == address_of(&PyTuple_Type) && PyTuple_Size(as_object(object)) == 0) {
    copy = address_of(PyType_GenericAlloc(&PyTuple_Type, 0));
  } else {
    return object;
  }
  Py_DecRef(as_object(object));
  return copy;
}

void unshare_api_results(Address code) {
  const auto hooks = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    return std::array{address_of(unsharing_api<Numbers>)...};
  }(std::make_index_sequence<unshared_originals.size()>{});
  std::size_t used = 0;
  for (const LoadedModule& module : loaded_modules()) {
    if (!module.holds(&at<char>(code))) continue;
    module.for_each_import([&](std::string_view name, void** slot) {
      if (!may_give_shared(name) || used == hooks.size()) return;
      unshared_originals[used] = address_of(*slot);
      module.overwrite(static_cast<void*>(slot), hooks[used++]);
    });
  }
}

}  // namespace lifetime::snapshot
