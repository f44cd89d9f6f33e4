#include <map>

#include "harness/hosts/python/python_paths.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {
namespace {

/// A `Lending` of lifetime_check._checks.check, read once so that a loop need not.
struct Lending {
  struct Argument {
    std::string parameter;
    std::span<const std::byte> contents;
  };

  explicit Lending(Object made) : source(std::move(made)), bind(source.attribute("bind")) {
    for (const Object& pair : source.attribute("contents").items()) {
      const std::vector<Object> parts = pair.items();
      char* bytes = nullptr;
      ssize_t size = 0;
      if (PyBytes_AsStringAndSize(parts[1].get(), &bytes, &size) != 0) expect({});
      arguments.push_back({parts[0].string(), std::as_bytes(std::span(bytes, size))});
    }
  }

  Object source;
  Object bind;
  std::vector<Argument> arguments;
};

/// The blob's address, and a capsule whose death releases it.
PyObject* loan_of(Blob& blob) {
  const auto give_back = [](PyObject* self) {
    release(*static_cast<Blob*>(PyCapsule_GetPointer(self, nullptr)));
  };
  const auto address = reinterpret_cast<std::uintptr_t>(blob.data);
  return expect(Object(Py_BuildValue("(KN)", static_cast<unsigned long long>(address),
                                     PyCapsule_New(&blob, nullptr, give_back))))
      .release();
}

class CheckImporter : public Importer {
 public:
  explicit CheckImporter(const Declaration& declared)
      : Importer(declared.entry), check_(declared.call) {
    for (const Object& words : check_.attribute("variations").items())
      entry.variations.push_back(parse_variation(words.string()));
  }

  bool carries(const Tensor&) const override { return false; }

  Answer<Handle> lend_arguments(Lender& lender, std::span<const Variation> variations) override {
    const Lending* made = lending_for({variations.begin(), variations.end()});
    if (!made) {
      Refusal failure = take_exception();
      if (lender.is_guarded())
        record(lender.job(), EventKind::given_up, state(Why::variation_unmade, failure.words));
      return failure;
    }
    const Lending& lending = *made;
    if (lender.is_guarded()) note_what_is_not_lent();
    const Object loans = expect(Object(PyTuple_New(std::ssize(lending.arguments))));
    ssize_t place = 0;
    for (const auto& [parameter, contents] : lending.arguments) {
      PyTuple_SetItem(loans.get(), place++,
                      loan_of(lender.lend_argument(parameter.c_str(), contents)));
    }
    return expect(lending.bind(loans.get())).release();
  }

 private:
  /// Threads only find what the guarded run has made. Null, with an exception pending, for a
  /// variation that the example's library cannot make.
  const Lending* lending_for(const std::vector<Variation>& variations) {
    if (const auto known = lendings_.find(variations); known != lendings_.end())
      return &known->second;
    Strings words;
    for (const Variation& variation : variations) words.push_back(variation_text(variation));
    Object made = check_.attribute("lending")(string_of(join(words, " ")).get());
    if (!made && !variations.empty()) return nullptr;
    return &lendings_.try_emplace(variations, expect(std::move(made))).first->second;
  }

  void note_what_is_not_lent() const {
    for (const Object& pair : check_.attribute("not_lent").items()) {
      const std::vector<Object> parts = pair.items();
      note_unchecked(Why::passed_as_it_is, parts[0].string(), parts[1].string());
    }
  }

  Object check_;
  std::map<std::vector<Variation>, Lending> lendings_;
};

}  // namespace

void add_check_path(Registry registry, const Declaration& declared) {
  registry.host.importers.push_back(std::make_unique<CheckImporter>(declared));
}

}  // namespace lifetime::python
