#include "harness/engine/export_watch.hpp"

namespace lifetime {

ExportWatch::ExportWatch(const Export& exported, Layout layout)
    : exported_(exported), layout_(std::move(layout)), values_(sample_values(layout_)) {
  if (has_cpu_elements(layout_)) watches_.emplace_back(layout_.first_element, "data");
  for (const auto& [address, part] : layout_.parts) watches_.emplace_back(address, part);
}

std::string ExportWatch::change() const {
  for (const FreeWatch& watch : watches_) {
    if (watch.was_freed()) return text("the memory of its {} was freed", watch.part());
  }
  const std::optional<Layout> now = exported_.layout();
  if (!now) return "its struct, shape or strides can no longer be read";
  if (now->shape != layout_.shape) {
    return text("its shape changed from {} to {}", extents_text(layout_.shape),
                extents_text(now->shape));
  }
  if (now->byte_strides != layout_.byte_strides) return "its strides changed";
  if (now->first_element != layout_.first_element || now->dtype != layout_.dtype) {
    return "its struct was overwritten";
  }
  const auto values = sample_values(layout_);
  if (values == values_) return "";
  return values ? "its data was overwritten" : "its data can no longer be read";
}

}  // namespace lifetime
