#pragma once

#include <memory>

#include "harness/hosts/paths/layout.hpp"
#include "harness/meters/failing_allocation.hpp"
#include "harness/meters/ledger.hpp"
#include "harness/model/abilities.hpp"
#include "harness/model/clause.hpp"

namespace lifetime {

/// A tensor of the target's, as its host knows it.
using Handle = void*;

struct Refusal {
  /// The target's own, for `Why::refused`. A loop does not ask for them.
  std::string words;
  Why why = Why::refused;

  /// Without the function, which the judge knows.
  Reason reason() const {
    if (why != Why::refused) return {why};
    return words.empty() ? Reason{Why::refused_silently} : state(why, words);
  }
};

/// Records that an export is not what its path promises, and refuses it. It is never released.
Refusal malformed_export(const ViolationDetail& detail);

/// Whether a refusal is worth putting into words.
bool wants_refusal_words();

/// What a call into the target gave: a value, or its reason for refusing.
template <class Value>
struct Answer {
  Answer(Value given) : value(std::move(given)) {}
  Answer(Refusal given) : refusal(std::move(given)) {}

  Value value{};
  std::optional<Refusal> refusal;
  /// A blob that the harness frees itself, when nothing that came from the value is left.
  std::shared_ptr<Blob> borrowed;
};

/// What the harness holds after asking the target for an export. Destroying it releases nothing,
/// since a dangling one must be left alone.
class Export {
 public:
  virtual ~Export() = default;

  /// Reads the export as it is now, without trusting its pointers.
  virtual std::optional<Layout> layout() const = 0;
  /// What it was when the target gave it, where the harness has asked for more since.
  virtual std::optional<Layout> first_layout() const { return layout(); }
  virtual void release() = 0;

  /// Whether it is a stream that `read_on` has yet to read.
  virtual bool is_pending() const { return false; }
  virtual std::optional<Refusal> read_on() { return std::nullopt; }

  /// Whether the path lets it be released without the host's lock, and after the host has ended.
  virtual bool is_self_contained() const { return true; }

  /// A managed object, which may move with its data, and has no layout once it refuses to be used.
  virtual bool is_managed() const { return false; }
  /// Where in a blob it points, if its data lies in a managed array that stands for one.
  virtual const void* address_in_blob() const { return nullptr; }
};

using Exported = Answer<std::unique_ptr<Export>>;

/// One entry of one path.
class EntryPoint {
 public:
  explicit EntryPoint(Entry described) : entry(std::move(described)) {}
  virtual ~EntryPoint() = default;

  /// Whether the path can describe the tensor at all.
  virtual bool carries(const Tensor&) const { return true; }

  Entry entry;
};

class Importer : public EntryPoint {
 public:
  using EntryPoint::EntryPoint;

  /// An exchange has the first. A check has the second, which gives its call, not yet made.
  virtual Answer<Handle> import_blob(Lender&, Manner) { return Refusal{}; }
  virtual Answer<Handle> lend_arguments(Lender&, std::span<const Variation>) { return Refusal{}; }

  /// Exports the tensor and imports that, with the harness out of the way. Only for an entry that
  /// has `reimporters`.
  virtual Answer<Handle> reimport(Handle, Lender&) { return Refusal{.why = Why::no_reimport}; }

  /// From now on, stop at the entry's carrier, or go on to the user's function.
  virtual void use_carrier_only(bool) {}
};

class Exporter : public EntryPoint {
 public:
  using EntryPoint::EntryPoint;

  /// `described` is what the case asked for, which `tensor` need not be.
  virtual Exported export_tensor(Handle tensor, const Tensor& described, Manner manner) = 0;
};

}  // namespace lifetime
