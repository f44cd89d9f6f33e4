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

std::string manner_tag(const Step& step) {
  switch (step.manner) {
    case Manner::plain: return "";
    case Manner::copy: return text("an {} with copy=True", name_of(step.verb));
    case Manner::twice: return "a capsule offered twice";
    case Manner::old_producer: return "a producer that takes no keywords";
    case Manner::unconsumed: return "an export that is never consumed";
    case Manner::other_device: return "an export to another device";
    case Manner::bad_stream: return "an export on a bad stream";
    case Manner::old_version: return "max_version below 1";
    case Manner::future_version: return "max_version from the future";
    case Manner::with_exception:
      return step.verb == Verb::drop ? "an exception pending"
                                     : "a used capsule destroyed with an exception pending";
    case Manner::on_thread: return "a drop on another thread";
    case Manner::in_cycle: return "a reference cycle";
    case Manner::on_threads: return race_tag;
  }
  return "";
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
  add_if(tags, range && range->end - range->begin >= large_blob, "a large blob");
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
  Strings tags;
  std::set<int> live;
  std::vector<int> parents(lifecycle.holders.size(), no_holder);
  int roots = 0;
  for (const Step& step : lifecycle.steps) {
    add_if(tags, step.verb == Verb::view, "a view");
    add_if(tags, step.verb == Verb::export_tensor, "an export");
    add_if(tags, step.verb == Verb::reimport, "a re-import");
    add_if(tags, step.failing_allocation > 0, "a failed allocation");
    add_if(tags, step.verb == Verb::read, "a read");
    add_if(tags, step.verb == Verb::repeat && !live.empty(), long_lived_owner_tag);
    add_if(tags, step.verb == Verb::exit, alive_at_exit_tag);
    add_if(tags, !step.call.empty(), "a call of " + step.call);
    add_if(tags, step.manner != Manner::plain, manner_tag(step));
    if (step.result != no_holder) {
      const bool has_sibling = std::ranges::any_of(live, [&](int other) {
        return parents[other] == step.subject && lifecycle.holders[other].is_export;
      });
      add_if(tags, step.verb == Verb::export_tensor && has_sibling, "several exports of one owner");
      add_if(tags, step.subject == no_holder && ++roots > 1, "several tensors");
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
