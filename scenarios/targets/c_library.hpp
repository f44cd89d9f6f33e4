// Reaching a library's C interface without its headers.

#pragma once

#include <dlfcn.h>
#include <lifetime_check/adapter.hpp>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace lifetime {

/// An opened library. It is never closed: deleters and its threads run until the process ends.
class SharedLibrary {
 public:
  /// `mend` ends the message about a missing symbol.
  SharedLibrary(std::string file, std::string mend)
      : file_(std::move(file)),
        mend_(std::move(mend)),
        handle_(dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) throw std::runtime_error(dlerror());
  }

  /// Null if the library lacks it.
  template <class Function>
  Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name.c_str()));
  }

  template <class Function>
  Function* need(const std::string& name) const {
    if (auto* function = find<Function>(name)) return function;
    throw std::runtime_error(file_ + " does not export " + name + "; " + mend_);
  }

  /// Declares a pointer and its symbol in one line: `int (*f)(void*) = library["f"];`
  struct Symbol {
    const SharedLibrary& library;
    const char* name;

    template <class Function>
    operator Function*() const {
      return library.need<Function>(name);
    }
  };

  Symbol operator[](const char* name) const { return {*this, name}; }

 private:
  std::string file_;
  std::string mend_;
  void* handle_;
};

/// Translates between DLPack's dtypes and a library's own numbers for them.
class DTypeCodes {
 public:
  struct Row {
    DLDataType dtype;
    int code;
  };

  explicit DTypeCodes(std::vector<Row> rows) : rows_(std::move(rows)) {}

  int code_of(DLDataType wanted) const {
    for (const auto& [dtype, code] : rows_) {
      if (dtype.code == wanted.code && dtype.bits == wanted.bits && dtype.lanes == wanted.lanes) {
        return code;
      }
    }
    throw lifetime_check::Unsupported("the library's C interface has no such dtype");
  }

  DLDataType dtype_of(int wanted) const {
    for (const auto& [dtype, code] : rows_) {
      if (code == wanted) return dtype;
    }
    throw lifetime_check::Unsupported("the adapter does not know the tensor's dtype");
  }

 private:
  std::vector<Row> rows_;
};

}  // namespace lifetime
