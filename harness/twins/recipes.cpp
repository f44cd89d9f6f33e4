#include "harness/twins/recipes.hpp"

#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/hosts/python/snapshot/native_functions.hpp"
#include "harness/hosts/python/snapshot/sightings.hpp"
#include "harness/meters/safe_memory.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/twins/objects.hpp"
#include "harness/twins/repetition.hpp"
#include "harness/twins/small_ints.hpp"
#include "harness/twins/twin_heap.hpp"

namespace lifetime::snapshot {
namespace {

constinit PyObject* recipes = nullptr;

/// They are looked up before any twin is made, so that none has to.
struct RecipeFunctions {
  PyObject* run = nullptr;
  PyObject* collect = nullptr;
  PyObject* kept = nullptr;
};

constinit RecipeFunctions recipe_functions;

// _twins/call.py has the types of these.

/// A call that has raised gives its caller nothing to close. A first call may open a cache.
void check_descriptors(const std::function<PyObject*()>& call, int lowest_before) {
  constexpr int times = 3;
  if (lowest_free_descriptor() <= lowest_before) return;
  for (int made = 0; made < times; ++made) {
    const int before = lowest_free_descriptor();
    PyErr_Clear();
    // What made it raise may have been for once only.
    if (PyObject* result = call()) return drop_result(result);
    if (!PyErr_Occurred() || lowest_free_descriptor() <= before) return;
  }
  Sighting sighting{.kind = Sight::descriptors_pile_up, .count = times + 1, .bytes = times + 1};
  Sightings(Circumstances{}).add_stack(sighting, allocation_title, likeliest_origin(sighting.kind));
  convict_twin(std::move(sighting));
}

PyObject* make_call(PyObject*, PyObject* given) {
  this_twin.phase = Phase::calling;
  const auto call = [&] {
    return take_result(
        this_twin.setting->python.make_with(PyTuple_GetItem(given, 0), PyTuple_GetItem(given, 1)));
  };
  const int lowest = lowest_free_descriptor();
  PyObject* result = call();
  if (PyErr_Occurred()) check_descriptors(call, lowest);
  if (result && may_be_handle(address_of(result))) keep_for_good(result);
  return result || PyErr_Occurred() ? result : Py_BuildValue("");
}

PyObject* unshared_copy(PyObject*, PyObject* given) {
  Py_IncRef(PyTuple_GetItem(given, 0));
  return as_object(unshared(object_at(given, 0)));
}

void unshare_results(PyObject*) { unshare_api_results(this_twin.setting->call.function.code); }

void describe(PyObject* given) {
  this_twin.script.clear();
  set_text(this_twin.when, bytes_at(given, 0));
  set_text(this_twin.function, bytes_at(given, 1));
}

void set_script(PyObject* given) { set_text(this_twin.script, bytes_at(given, 0)); }

void set_provocation(PyObject* given) {
  this_twin.provocation = parse_name<Provocation>(bytes_at(given, 0), "provocation");
}

void enter_phase(PyObject* given) {
  const auto phase = static_cast<Phase>(number_at(given, 0));
  // Until the result is read, a guard would only slow the unwinding down.
  if (phase != Phase::calling) twin_heap().set_guarding(phase == Phase::reading);
  this_twin.phase = phase;
}

void ask_for_more(PyObject*) { this_twin.setting->report->has_more = true; }

void convict(PyObject* given) {
  convict_twin({.kind = parse_name<Sight>(bytes_at(given, 0), "sight"), .count = 1});
}

void convict_type(PyObject* given) {
  const Address type = object_at(given, 1);
  const Address traversal = field_of(type, TypeField::traverse);
  const Address code = is_checked_code(traversal) ? traversal : field_of(type, TypeField::dealloc);
  convict_twin({.kind = parse_name<Sight>(bytes_at(given, 0), "sight"),
                .count = 1,
                .object = bytes_at(given, 2),
                .stacks = {{function_title, {Sightings(Circumstances{}).frame_at(code)}}}});
}

void end(PyObject*) { end_twin(TwinEnding::finished); }

bool is_checked(PyObject* given) { return is_checked_type(object_at(given, 0)); }

bool points_to(PyObject* given) {
  twin_heap().set_guarding(false);
  const Block block = block_at(object_at(given, 1));
  return block && blocks_behind(std::array{object_at(given, 0)}).contains(block.start);
}

/// A number for the checked code that has called the Python code which is running, or 0.
std::uint32_t calling_site(PyObject*) {
  return this_thread.call == 0 ? 0 : origin_above(address_of(__builtin_dwarf_cfa()));
}

bool is_mapped(PyObject* given) {
  const void* address = PyLong_AsVoidPtr(PyTuple_GetItem(given, 0));
  PyErr_Clear();
  return peek(static_cast<const char*>(address)).has_value();
}

/// On the part of the stack that the call has used.
bool has_buffer_on_stack(PyObject* given) {
  constexpr int with_strides = 0x11c;
  constexpr Address deepest = Address{8} << 20;
  Py_buffer view{};
  if (PyObject_GetBuffer(PyTuple_GetItem(given, 0), &view, with_strides) != 0) {
    PyErr_Clear();
    return false;
  }
  const bool is_on_stack =
      view.len > 0 && this_twin.setting->stack_in_use - address_of(view.buf) < deepest &&
      !this_twin.setting->before->holds(address_of(view.buf)) && !is_tracked(address_of(view.buf));
  PyBuffer_Release(&view);
  return is_on_stack;
}

constinit std::array twin_functions{
    PyMethodDef{"call", make_call, 1, nullptr},
    PyMethodDef{"unshared", unshared_copy, 1, nullptr},
    function_named<unshare_results>("unshare_results"),
    function_named<describe>("describe"),
    function_named<set_script>("set_script"),
    function_named<set_provocation>("set_provocation"),
    function_named<enter_phase>("enter_phase"),
    function_named<ask_for_more>("ask_for_more"),
    function_named<convict>("convict"),
    function_named<convict_type>("convict_type"),
    function_named<end>("end"),
    function_named<is_checked>("is_checked"),
    function_named<points_to>("points_to"),
    function_named<calling_site>("calling_site"),
    function_named<is_mapped>("is_mapped"),
    function_named<has_buffer_on_stack>("has_buffer_on_stack"),
    PyMethodDef{},
};

PyObject* tuple_with(const std::vector<Address>& objects) {
  PyObject* tuple = PyTuple_New(std::ssize(objects));
  for (ssize_t place = 0; const Address object : objects) {
    Py_IncRef(as_object(object));
    PyTuple_SetItem(tuple, place++, as_object(object));
  }
  return tuple;
}

}  // namespace

void set_recipes(PyObject* package) {
  Py_IncRef(package);
  recipes = package;
}

Preparation prepare_recipes(const NativeCall& call, const PythonCall& python, bool varies_arguments,
                            const std::vector<Address>& instances) {
  PyObject* native = PyModule_New("lifetime_check_twin");
  PyModule_AddFunctions(native, twin_functions.data());
  PyObject* keywords = PyDict_New();
  for (const auto& [name, value] : python.keywords())
    PyDict_SetItem(keywords, as_object(name), as_object(value));
  PyObject* answer = PyObject_CallMethod(
      recipes, "prepare", "N(yyNNNNi)", native, call.function.name.c_str(),
      module_name_at(call.function.code).c_str(),
      tuple_with(python.bound() == 0 ? std::vector<Address>{} : std::vector{python.bound()}),
      tuple_with(python.arguments()), keywords, tuple_with(instances), varies_arguments ? 1 : 0);
  if (!answer) end_twin(TwinEnding::stopped);
  recipe_functions = {PyObject_GetAttrString(recipes, "run"),
                      PyObject_GetAttrString(recipes, "collect"),
                      PyObject_GetAttrString(recipes, "KEPT")};
  const Preparation prepared{number_at(answer, 0) != 0, number_at(answer, 1) != 0,
                             bytes_at(answer, 2)};
  Py_DecRef(answer);
  collect_garbage();
  return prepared;
}

VariantEnd run_variant(int variant, int round) {
  this_twin.provocation = this_twin.setting->by;
  PyObject* numbers = Py_BuildValue("(ii)", variant, round);
  PyObject* answer = PyObject_Call(recipe_functions.run, numbers, nullptr);
  Py_DecRef(numbers);
  if (!answer) end_twin(TwinEnding::stopped);
  const bool is_none = address_of(answer) == cpython.constants[0];
  // Else it is the class of an exception.
  if (!is_none) PyErr_SetString(answer, "");
  Py_DecRef(answer);
  return is_none ? VariantEnd::done : VariantEnd::unwinding;
}

PyObject* other_function(int number) {
  PyObject* function = PyObject_CallMethod(recipes, "other_function", "i", number);
  PyErr_Clear();
  return address_of(function) == cpython.constants[0] ? nullptr : function;
}

void collect_garbage() {
  Py_DecRef(PyObject_CallFunctionObjArgs(recipe_functions.collect, nullptr));
}

void keep_for_good(PyObject* object) { PyList_Append(recipe_functions.kept, object); }

}  // namespace lifetime::snapshot
