#pragma once

#include "harness/twins/twin.hpp"

// The ways to make a call differently are written in Python: python/lifetime_check/_twins.

namespace lifetime::snapshot {

/// That package. The meters keep it.
void set_recipes(PyObject* package);

struct Preparation {
  /// False for a call that is not to have twins.
  bool is_wanted = false;
  /// It was made by a library's own Python code.
  bool is_private = false;
  /// A byte for each variant: 1 if its rounds can all be made in one twin.
  std::string variants;
};

/// In the process that forks the twins. `instances` are those of the call's objects whose types
/// are still to be tried.
Preparation prepare_recipes(const NativeCall& call, const PythonCall& python, bool varies_arguments,
                            const std::vector<Address>& instances);

enum class VariantEnd : std::uint8_t {
  done,
  /// Its exception is set, and the native call has to return with it. The recipe ends the twin.
  unwinding,
};

inline constexpr int all_rounds = -1;

VariantEnd run_variant(int variant, int round);

/// One of the extension's other functions, to be called without arguments. Null after the last.
PyObject* other_function(int number);

void collect_garbage();

void keep_for_good(PyObject* object);

}  // namespace lifetime::snapshot
