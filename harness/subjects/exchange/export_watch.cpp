#include "harness/subjects/exchange/export_watch.hpp"

namespace lifetime {

ExportWatch::ExportWatch(const Export& exported, Layout layout)
    : exported_(exported), layout_(std::move(layout)), values_(sample_values(layout_)) {
  if (has_cpu_elements(layout_)) watches_.emplace_back(layout_.first_element, layout_.data_name);
  for (const Part& part : layout_.parts) watches_.emplace_back(part.address, part.name);
}

bool ExportWatch::follow() {
  const std::optional<Layout> now = exported_.layout();
  if (now && now->first_element != layout_.first_element) {
    layout_.first_element = now->first_element;
    watches_.clear();
    watches_.emplace_back(layout_.first_element, "data");
  }
  return now.has_value();
}

ViolationDetail ExportWatch::change(const std::string& name) const {
  for (const FreeWatch& watch : watches_) {
    if (watch.was_freed()) return state(Clause::export_part_freed, name, watch.part());
  }
  const std::optional<Layout> now = exported_.layout();
  if (!now) return state(Clause::export_unreadable, name);
  for (std::size_t i = 0; i < std::min(now->parts.size(), layout_.parts.size()); ++i) {
    const Part& part = layout_.parts[i];
    if (!now->parts[i].contents) return state(Clause::export_part_unreadable, name, part.name);
    if (now->parts[i].contents != part.contents)
      return state(Clause::export_part_changed, name, part.name);
  }
  if (now->shape != layout_.shape) {
    return state(Clause::export_shape_changed, name, extents_text(layout_.shape),
                 extents_text(now->shape));
  }
  if (now->byte_strides != layout_.byte_strides) return state(Clause::export_strides_changed, name);
  if (now->first_element != layout_.first_element || now->dtype != layout_.dtype) {
    return state(Clause::export_struct_changed, name);
  }
  const auto values = sample_values(layout_);
  if (values == values_) return {};
  return state(values ? Clause::export_data_changed : Clause::export_data_unreadable, name);
}

}  // namespace lifetime
