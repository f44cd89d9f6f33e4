#include "reports/mends.hpp"

#include <array>

namespace lifetime {
namespace {

struct Mend {
  /// A host, or a binding tool.
  std::string_view setting;
  Rule rule;
  std::string_view words;
};

using enum Rule;

constexpr auto mends = std::to_array<Mend>({
    {"pybind11", owner_leak,
     "Hold each reference in a py::object, which also gives it back when an exception passes: "
     "reinterpret_steal for a new one, reinterpret_borrow for any other. Look for an inc_ref() or "
     "a release() that nothing matches."},
    {"pybind11", heap_growth,
     "Hold a new object in a py::object, and memory in a std::unique_ptr or a container, so that "
     "an exception frees it too. Return a new pointer with take_ownership."},
    {"pybind11", stolen_reference,
     "Use reinterpret_borrow, and not reinterpret_steal, for a borrowed object. Call release() on "
     "what you pass to a function that steals."},
    {"pybind11", use_after_release,
     "Hold an item in a py::object, and not in a py::handle or a pointer, while you call anything "
     "that can run Python code."},
    {"pybind11", dangling_export,
     "Add py::keep_alive or return_value_policy::reference_internal to the binding. Give a "
     "py::array a base that owns its memory, or copy."},
    {"pybind11", early_release,
     "Pass the argument as the base of the py::array that you return, or copy."},
    {"pybind11", uncollectable_cycle,
     "Give the class a tp_traverse and a tp_clear through py::custom_type_setup."},
    {"nanobind", owner_leak,
     "Hold each reference in an nb::object, which also gives it back when an exception passes: "
     "nb::steal for a new one, nb::borrow for any other. Look for an inc_ref() or a release() that "
     "nothing matches."},
    {"nanobind", heap_growth,
     "Hold a new object in an nb::object, and memory in a std::unique_ptr or a container, so that "
     "an exception frees it too. Return a new pointer with rv_policy::take_ownership."},
    {"nanobind", stolen_reference,
     "Use nb::borrow, and not nb::steal, for a borrowed object. Call release() on what you pass to "
     "a function that steals."},
    {"nanobind", use_after_release,
     "Hold an item in an nb::object, and not in an nb::handle or a pointer, while you call "
     "anything that can run Python code."},
    {"nanobind", dangling_export,
     "Add nb::keep_alive or rv_policy::reference_internal to the binding. Give an nb::ndarray an "
     "owner, or copy."},
    {"nanobind", early_release,
     "Make the argument the owner of the nb::ndarray that you return, or copy."},
    {"nanobind", uncollectable_cycle,
     "Give the class a tp_traverse and a tp_clear through nb::type_slots."},
    {"Cython", owner_leak,
     "Let Cython count: keep the object in a variable of type object, and not in a PyObject*. Put "
     "the Py_DECREF for each Py_INCREF into a finally block."},
    {"Cython", heap_growth,
     "Free it in a finally block, or in __dealloc__ if an instance owns it. Declare a function "
     "that gives a new reference as returning object."},
    {"Cython", stolen_reference,
     "Declare a function that gives a borrowed reference as returning PyObject*, and cast that to "
     "object."},
    {"Cython", use_after_release,
     "Keep the owner in a variable of type object for as long as you use a pointer to it, or into "
     "it."},
    {"Cython", dangling_export,
     "Store the owner of the memory in an attribute of the result, or make it the array's base; or "
     "copy."},
    {"PyO3", owner_leak,
     "Hold each reference in a Bound or a Py, which gives it back on an early return too. Look for "
     "an into_ptr(), a Py_INCREF or a mem::forget that nothing matches."},
    {"PyO3", heap_growth,
     "Keep the value owned until nothing can fail any more. Look for an into_ptr(), into_raw(), "
     "leak() or mem::forget before a `?`."},
    {"PyO3", stolen_reference,
     "Use from_borrowed_ptr, and not from_owned_ptr, for a borrowed object."},
    {"PyO3", use_after_release,
     "Hold an item in a Bound, and not in a Borrowed or a pointer, while you call anything that "
     "can run Python code."},
    {"PyO3", dangling_export,
     "Let the result hold a Py of its owner in place of a bare pointer, or copy."},
    {"PyO3", uncollectable_cycle,
     "Implement __traverse__, which visits each Py that the class holds, and __clear__."},
    {"dotnet", early_release,
     "Keep the array pinned, with a GCHandle or a MemoryHandle, until the last native tensor over "
     "it has called its deleter; or copy."},
    {"dotnet", missed_release,
     "Free the GCHandle in the deleter, and also when making the tensor fails. Dispose of each "
     "tensor."},
    {"dotnet", double_release,
     "Free the GCHandle in one place only: in the deleter, or on failure if that will never run."},
    {"dotnet", dangling_export,
     "Let the span or the pointer keep the tensor from being disposed of or finalized, or copy."},
    {"dotnet", crash,
     "Refuse what you do not support. Keep a delegate alive for as long as native code may call "
     "it."},
    {"jvm", early_release,
     "Keep a reference to the buffer or the Pointer, and its scope open, until the last native "
     "tensor over it is gone; or copy."},
    {"jvm", missed_release,
     "Close each native object, with try-with-resources or a scope, also when the call throws."},
    {"jvm", dangling_export,
     "Let the buffer keep a reference to the tensor that owns its memory, or copy."},
});

std::string_view binding_tool_of(const Finding& finding) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> marks{
      {{".pyx:", "Cython"},
       {"__pyx_", "Cython"},
       {".rs:", "PyO3"},
       {"pyo3::", "PyO3"},
       {"pybind11::", "pybind11"},
       {"nanobind::", "nanobind"}}};
  for (const Stack& stack : finding.stacks) {
    const std::string frames = join(stack.frames, " ");
    for (const auto& [mark, tool] : marks) {
      if (frames.find(mark) != std::string::npos) return tool;
    }
  }
  return "";
}

/// What only grows, or lies in the binding tool itself, has one mend for all.
bool has_own_mend(const Finding& finding) {
  const ClauseInfo* clause = clause_of(finding.detail);
  return clause &&
         contains(std::array{Clause::type_not_released, Clause::type_not_traversed,
                             Clause::memory_piles_up, Clause::memory_held, Clause::holder_grows,
                             Clause::mappings_lost, Clause::heap_grows, Clause::buffer_ended_early},
                  clause->clause);
}

}  // namespace

std::string_view fitted_mend(const Run& run, const Finding& finding) {
  const TargetSummary* target = find_named(run.targets, finding.key.target);
  const bool is_managed = target && (target->host == "dotnet" || target->host == "jvm");
  if (!is_managed && has_own_mend(finding)) return "";
  const std::string_view setting =
      is_managed ? std::string_view(target->host) : binding_tool_of(finding);
  const auto* found = std::ranges::find_if(mends, [&](const Mend& one) {
    return one.setting == setting && one.rule == finding.key.rule;
  });
  return found == mends.end() ? "" : found->words;
}

}  // namespace lifetime
