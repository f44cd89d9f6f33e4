#include "harness/hosts/managed/managed_paths.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

/// The adapter tells only where it points; it has the layout that its tensor had.
class ManagedExport : public Export {
 public:
  ManagedExport(Bridge& bridge, LentArrays& arrays, Handle exported, std::optional<Layout> layout)
      : bridge_(bridge), arrays_(arrays), exported_(exported), layout_(std::move(layout)) {}
  ~ManagedExport() override { arrays_.remove_holder(exported_); }
  ManagedExport(const ManagedExport&) = delete;
  ManagedExport& operator=(const ManagedExport&) = delete;

  std::optional<Layout> layout() const override {
    const std::optional<Layout> place = layout_ ? bridge_.describe(exported_) : std::nullopt;
    if (!place) return std::nullopt;
    std::optional<Layout> now = layout_;
    now->first_element = place->first_element;
    return now;
  }

  void release() override {
    arrays_.remove_holder(exported_);
    bridge_.insist({.request = Request::release, .tensor = as_number(exported_)});
  }

  bool is_self_contained() const override { return false; }
  bool is_managed() const override { return true; }
  const void* address_in_blob() const override { return arrays_.address_in_blob(exported_); }

 private:
  Bridge& bridge_;
  LentArrays& arrays_;
  Handle exported_;
  std::optional<Layout> layout_;
};

class ViewExporter : public Exporter {
 public:
  ViewExporter(Bridge& bridge, LentArrays& arrays, int index, const std::string& function)
      : Exporter({"managed-view", entry_name(function), function, "a managed view"}),
        bridge_(bridge),
        arrays_(arrays),
        index_(index) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner) override {
    Message message{Request::export_tensor, as_number(tensor), index_};
    if (bridge_.send(message) != Reply::done) return Refusal{message.words()};
    Handle exported = as_handle(message.tensor);
    arrays_.add_view(exported, tensor);
    // A loop reads nothing, and must not measure the adapter's descriptions.
    return {std::make_unique<ManagedExport>(
        bridge_, arrays_, exported, is_looping() ? std::nullopt : layout_for(exported, tensor))};
  }

 private:
  std::optional<Layout> layout_for(Handle exported, Handle tensor) {
    std::optional<Layout> layout = bridge_.describe(tensor);
    // One that points elsewhere has a copy.
    if (layout && bridge_.address_of(exported) != as_number(layout->first_element))
      layout->byte_strides = in_bytes(compact_strides(layout->shape), layout->dtype);
    return layout;
  }

  Bridge& bridge_;
  LentArrays& arrays_;
  int index_;
};

}  // namespace

std::unique_ptr<Exporter> make_view_exporter(Bridge& bridge, LentArrays& arrays, int index,
                                             const std::string& function) {
  return std::make_unique<ViewExporter>(bridge, arrays, index, function);
}

}  // namespace lifetime
