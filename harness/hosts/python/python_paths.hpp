#pragma once

#include "harness/hosts/python/buffer_source.hpp"
#include "harness/hosts/python/python_caller.hpp"

namespace lifetime::python {

using CallOnTensor = std::function<std::optional<Refusal>(Handle)>;

/// One line of an adapter: a function that imports or exports on a path.
struct Declaration {
  Entry entry;
  bool imports = false;
  Object call;
  /// Makes the argument of a user's function, and stops there.
  Object carrier_call;
  /// Takes a tensor of the target's, and imports its export.
  Object reimport_call;
  /// The Python half of the host.
  Object bridge;
  /// For a user's function: takes a source, and gives the call with it, not yet made.
  Object bind;
  PythonCaller* caller = nullptr;
};

/// Where a path puts what it makes of a declaration.
struct Registry {
  Host& host;
  /// Parallel to the host's `abilities.calls`.
  std::vector<CallOnTensor>& calls;
};

// The rows of the table of paths in python_host.cpp.
void add_capsule_path(Registry registry, const Declaration& declared);
void add_dlpack_object_path(Registry registry, const Declaration& declared);
void add_exchange_path(Registry registry, const Declaration& declared);
void add_buffer_path(Registry registry, const Declaration& declared);
void add_arrow_path(Registry registry, const Declaration& declared);
void add_arrow_stream_path(Registry registry, const Declaration& declared);
void add_ndarray_path(Registry registry, const Declaration& declared);
void add_check_path(Registry registry, const Declaration& declared);

/// Acquires the object's buffer. A null object stands for an exception.
Exported take_buffer(const Object& exporter);

template <class PathImporter, class PathExporter, class... Arguments>
void add_entry(Registry registry, const Declaration& declared, Arguments... arguments) {
  if (declared.imports) {
    registry.host.importers.push_back(std::make_unique<PathImporter>(declared, arguments...));
  } else {
    registry.host.exporters.push_back(std::make_unique<PathExporter>(declared, arguments...));
  }
}

inline Entry entry_for(const Declaration& declared, std::vector<Manner> manners = {}) {
  Entry entry = declared.entry;

  entry.manners = std::move(manners);
  return entry;
}

inline std::vector<Manner> joined(std::vector<Manner> first, const std::vector<Manner>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// An exporter whose function returns an object that has the buffer protocol.
class BufferExporter : public Exporter {
 public:
  explicit BufferExporter(const Declaration& declared)
      : Exporter(entry_for(declared)), call_(declared.call) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner) override {
    return take_buffer(call_.call_target_with(tensor));
  }

 private:
  Object call_;
};

/// An importer that hands a Python object to the adapter's function.
class CallingImporter : public Importer {
 public:
  CallingImporter(const Declaration& declared, std::vector<Manner> manners = {})
      : Importer(entry_for(declared, std::move(manners))),
        call_(declared.call),
        carrier_call_(declared.carrier_call),
        reimport_call_(declared.reimport_call),
        bind_(declared.bind),
        caller_(declared.caller) {
    // A user's function takes just the tensor.
    if (entry.opaque) std::erase_if(entry.manners, is_about_copying);
  }

  Answer<Handle> reimport(Handle tensor, Lender&) override {
    return as_answer(reimport_call_(tensor));
  }

  void use_carrier_only(bool only) override { carrier_only_ = only; }

 protected:
  Object hand_over(const Object& source, Manner manner = Manner::plain) const {
    if (bind_ && !carrier_only_) {
      const Object call = bind_(source.get());
      return call ? caller_->invoke(call.get()) : Object();
    }
    const Object& function = carrier_only_ ? carrier_call_ : call_;
    if (!is_about_copying(manner)) return call_target([&] { return function(source.get()); });
    return function.call_target_with(
        source.get(), Object(Py_BuildValue("{sO}", "copy", boolean(manner == Manner::copy).get())));
  }

 private:
  static bool is_about_copying(Manner manner) {
    return manner == Manner::copy || manner == Manner::no_copy;
  }

  Object call_;
  Object carrier_call_;
  Object reimport_call_;
  Object bind_;
  PythonCaller* caller_;
  bool carrier_only_ = false;
};

}  // namespace lifetime::python
