#include "harness/hosts/python/snapshot/api_results.hpp"

#include <dlfcn.h>

#include <mutex>
#include <string_view>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/loaded_module.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

struct ApiFunction {
  const char* name;
  bool gives_new_reference = true;
};

// None of these is ever put into a slot, where its address would be compared.
constexpr auto api_functions = std::to_array<ApiFunction>({
    {"PyObject_GetAttr"},
    {"PyObject_GetAttrString"},
    {"PyObject_GetItem"},
    {"PySequence_GetItem"},
    {"PyMapping_GetItemString"},
    {"PyIter_Next"},
    {"PyObject_Type"},
    {"PyType_GetDict"},
    {"PyList_GetItemRef"},
    {"PyImport_Import"},
    {"PyImport_ImportModule"},
    {"PyUnicode_InternFromString"},
    {"PyObject_Call"},
    {"PyObject_CallObject"},
    {"PyObject_CallNoArgs"},
    {"PyObject_CallOneArg"},
    {"PyObject_Vectorcall"},
    {"PyObject_VectorcallMethod"},
    {"PyObject_CallFunction"},
    {"PyObject_CallMethod"},
    {"_PyObject_CallFunction_SizeT"},
    {"_PyObject_CallMethod_SizeT"},
    {"PyObject_CallFunctionObjArgs"},
    {"PyObject_CallMethodObjArgs"},
    {"PyDict_GetItem", false},
    {"PyDict_GetItemString", false},
    {"PyDict_GetItemWithError", false},
    {"PyList_GetItem", false},
    {"PyTuple_GetItem", false},
    {"PyModule_GetDict", false},
    {"PySys_GetObject", false},
    {"PyEval_GetBuiltins", false},
});

constinit std::array<Address, api_functions.size()> api_originals{};

/// Not on the calls' stacks, which greenlets move away.
struct GivenLists {
  std::uint32_t last_number = 0;
  std::vector<std::pair<std::uint32_t, GivenObject>> entries;
};

void note_given(Address object, bool is_new_reference, const void* place) {
  if (on_given_object) on_given_object(object, is_new_reference, address_of(place));
  constexpr std::ptrdiff_t most_in_a_list = 24;
  if (object == 0 || this_thread.given_list == 0) return;
  const std::int32_t count = count_of(object) - (is_new_reference ? 1 : 0);
  // A new object is its maker's to answer for, unless that was another native call.
  const Block block = block_at(object);
  const std::uint32_t maker = block ? origin_numbered(block.info->origin).call : 0;
  if (count == 0 ? maker == 0 || maker == this_thread.call : !is_counted(count)) return;
  const std::scoped_lock locked(records_lock);
  auto& entries = lasting<GivenLists>().entries;
  std::ptrdiff_t listed = 0;
  for (const auto& [list, given] : entries) {
    if (list != this_thread.given_list) continue;
    if (given.object.address == object) return;
    ++listed;
  }
  if (block) block.info->is_exposed = true;
  entries.push_back({this_thread.given_list, {identity_in(block, object), count}});
  if (listed + 1 == most_in_a_list) this_thread.given_list = 0;
}

/// What a caller has put on the stack, where the arguments of a variadic function go on.
struct StackArguments {
  std::array<Address, 48> words;
};

/// It passes on all registers, and the stack of a call with up to 54 arguments.
template <std::size_t Number>
Address hooked_api(Address a, Address b, Address c, Address d, Address e, Address f, double g,
                   double h, double i, double j, double k, double l, double m, double n,
                   StackArguments rest) {
  const Address result = std::bit_cast<Address (*)(Address, ...)>(api_originals[Number])(
      a, b, c, d, e, f, g, h, i, j, k, l, m, n, rest);
  note_given(result, api_functions[Number].gives_new_reference, __builtin_return_address(0));
  return result;
}

template <std::size_t Number>
Address hooked_plain_api(Address a, Address b, Address c, Address d) {
  const Address result = std::bit_cast<Address (*)(Address, Address, Address, Address)>(
      api_originals[Number])(a, b, c, d);
  note_given(result, api_functions[Number].gives_new_reference, __builtin_return_address(0));
  return result;
}

constexpr bool is_variadic(std::string_view name) {
  return name.find("_CallFunction") != std::string_view::npos ||
         name.find("_CallMethod") != std::string_view::npos;
}

template <std::size_t Number>
Address hook_for() {
  if constexpr (is_variadic(api_functions[Number].name)) {
    return address_of(hooked_api<Number>);
  } else {
    return address_of(hooked_plain_api<Number>);
  }
}

}  // namespace

void watch_api_results(Range extension) {
  const auto hooks = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    return std::array{hook_for<Numbers>()...};
  }(std::make_index_sequence<api_functions.size()>{});
  for (const LoadedModule& module : loaded_modules()) {
    if (module.extent().first != extension.start) continue;
    module.for_each_import([&](std::string_view name, void** slot) {
      for (std::size_t i = 0; i < api_functions.size(); ++i) {
        if (name != api_functions[i].name) continue;
        api_originals[i] = address_of(dlsym(RTLD_DEFAULT, api_functions[i].name));
        if (api_originals[i] != 0) module.overwrite(static_cast<void*>(slot), hooks[i]);
      }
    });
  }
}

std::uint32_t open_given_objects() {
  const std::scoped_lock locked(records_lock);
  return ++lasting<GivenLists>().last_number;
}

std::vector<GivenObject> close_given_objects(std::uint32_t list) {
  std::vector<GivenObject> given;
  const std::scoped_lock locked(records_lock);
  std::erase_if(lasting<GivenLists>().entries, [&](const auto& entry) {
    if (entry.first == list) given.push_back(entry.second);
    return entry.first == list;
  });
  return given;
}

}  // namespace lifetime::snapshot
