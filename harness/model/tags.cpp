#include "harness/model/tags.hpp"

#include <set>

namespace lifetime {
namespace {

void add_if(Strings& tags, bool applies, const std::string& tag) {
  if (applies) add_once(tags, tag);
}

void add_stride_tags(Strings& tags, const Tensor& tensor) {
  const Extents compact = compact_strides(tensor.shape);
  add_if(tags, !is_contiguous(tensor), "not contiguous");
  add_if(tags, tensor.null_strides, "NULL strides");
  for (std::size_t axis = 0; axis < compact.size(); ++axis) {
    const std::int64_t stride = tensor.strides[axis];
    const bool matters = tensor.shape[axis] > 1;
    add_if(tags, matters && stride < 0, "a negative stride");
    add_if(tags, matters && stride == 0, "a zero stride");
    add_if(tags, tensor.shape[axis] == 1 && stride != compact[axis],
           "an odd stride on an axis of size 1");
    add_if(tags, !matters && stride < 0, "a negative stride on an axis of size 1");
  }
}

/// Every call lends, outlives and reads, so only what goes beyond that sets one apart.
Strings tags_of_calls(const Lifecycle& lifecycle) {
  Strings tags;
  add_if(tags, std::ranges::count(lifecycle.steps, Verb::import_blob, &Step::verb) > 1,
         "a second call");
  std::set<int> called;
  for (const Step& step : lifecycle.steps) {
    add_if(tags, step.verb == Verb::call && !called.insert(step.subject).second, "a repeated call");
    const bool calls_a_result =
        step.verb == Verb::call &&
        std::ranges::find(lifecycle.steps, step.subject, &Step::result)->verb == Verb::call;
    add_if(tags, calls_a_result, "a call of the result");
    add_if(tags, step.verb == Verb::share, info_of(step.verb).tag);
    add_if(tags, step.failing_allocation > 0, "a failed allocation");
    if (const MannerInfo* how = find_manner(step.verb, step.manner)) add_once(tags, how->tag);
  }
  return tags;
}

}  // namespace

Strings tags_of(const Tensor& tensor) {
  Strings tags;
  if (tensor.chosen_by_target) return tags;
  const auto count = element_count(tensor.shape);
  const auto range = byte_range(tensor);
  const bool negative = std::ranges::any_of(tensor.shape, [](auto extent) { return extent < 0; });
  add_if(tags, count == 0, "no elements");
  add_if(tags, count == 0, tensor.null_data ? "no elements, NULL data" : "no elements, real data");
  add_if(tags, count != 0 && tensor.null_data, "elements but NULL data");
  add_if(tags, tensor.shape.empty(), "rank 0");
  for (const std::size_t rank : {1, 2, 4, 5, 8, 32, 64}) {
    add_if(tags, tensor.shape.size() > rank, text("rank above {}", rank));
  }
  add_if(tags, negative, "a negative extent");
  add_if(tags, !negative && (!count || !range), "sizes that overflow");
  add_if(tags, range && range->end - range->begin >= large_blob, "a large tensor");
  add_stride_tags(tags, tensor);
  add_if(tags, tensor.byte_offset != 0, "a byte offset");
  add_if(tags, tensor.misalignment != 0, "misaligned data");
  add_if(tags, tensor.read_only, "read-only");
  add_if(tags, tensor.null_deleter, "a NULL deleter");
  add_if(tags, tensor.device != kDLCPU, "a device other than the CPU");
  add_if(tags, tensor.device != kDLCPU, text("device type {}", tensor.device));
  add_if(tags, tensor.major_version > DLPACK_MAJOR_VERSION, "a future major version");
  add_if(tags, tensor.dtype != DType{}, "a dtype other than float32");
  add_if(tags, tensor.dtype.lanes != 1, "several lanes");
  add_if(tags, !is_addressable(tensor.dtype), "a sub-byte dtype");
  add_if(tags, tensor.dtype != DType{}, "dtype " + dtype_name(tensor.dtype));
  return tags;
}

Strings tags_of(const Lifecycle& lifecycle) {
  if (has_verb(lifecycle, Verb::call)) return tags_of_calls(lifecycle);
  Strings tags;
  std::set<int> live;
  std::vector<int> parents(lifecycle.holders.size(), no_holder);
  int roots = 0;
  for (const Step& step : lifecycle.steps) {
    add_if(tags, !info_of(step.verb).tag.empty(), info_of(step.verb).tag);
    add_if(tags, step.failing_allocation > 0, "a failed allocation");

    add_if(tags, step.verb == Verb::repeat && !live.empty(), long_lived_owner_tag);

    add_if(tags, !step.call.empty(), "a call of " + step.call);
    if (const MannerInfo* how = find_manner(step.verb, step.manner)) add_once(tags, how->tag);
    if (step.result != no_holder) {
      const bool has_sibling = std::ranges::any_of(live, [&](int other) {
        return parents[other] == step.subject && lifecycle.holders[other].is_export;
      });
      add_if(tags, step.verb == Verb::export_tensor && has_sibling, "several exports of one owner");
      add_if(tags, step.subject == no_holder && ++roots > 1, "several tensors");
      add_if(tags, !step.tensor.empty(), "a tensor of another shape");
      parents[step.result] = step.subject;
      live.insert(step.result);
    }
    if (step.verb != Verb::drop) continue;
    live.erase(step.subject);
    add_if(tags, contains(tags, alive_at_exit_tag), "a release after the host has ended");
    for (const int other : live) {
      add_if(tags, parents[other] == step.subject,
             lifecycle.holders[other].is_export ? "an export that outlives its owner"
             : lifecycle.holders[other].reimports > lifecycle.holders[step.subject].reimports
                 ? "a re-import that outlives its source"
                 : "a view that outlives its tensor");
    }
  }
  return tags;
}

}  // namespace lifetime
