#include "harness/hosts/native/native_host.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include "harness/hosts/native/native_paths.hpp"
#include "harness/hosts/paths/dlpack_structs.hpp"

namespace lifetime {
namespace {

std::string or_empty(const char* words) { return words ? words : ""; }

class NativeHost : public Host {
 public:
  explicit NativeHost(const LifetimeCheckAdapter& adapter) : adapter_(adapter) {
    abilities = {.name = or_empty(adapter.name),
                 .version = or_empty(adapter.version),
                 .host = "native",
                 .host_version = text("glibc {}", gnu_get_libc_version())};
    for (const std::string& line : adapter.lacks ? split(trim(adapter.lacks), '\n') : Strings{})
      abilities.lacks.push_back(state(Why::adapter_says, line));
    if (adapter.view) abilities.verbs.push_back(Verb::view);
    if (adapter.describe) abilities.verbs.push_back(Verb::read);
    if (adapter.make) abilities.verbs.push_back(Verb::make);
    if ((adapter.flags & LIFETIME_CHECK_NO_FORK) != 0) abilities.survives_fork = false;
    if ((adapter.flags & LIFETIME_CHECK_SINGLE_THREADED) == 0) {
      abilities.manners = {Manner::on_thread, Manner::on_threads};
    }
    for (const LifetimeCheckEntry& entry : std::span(adapter.entries, adapter.entry_count)) {
      add_dlpack_struct_paths(*this, adapter, entry);
      add_from_blob_paths(*this, adapter, entry);
    }
    for (const LifetimeCheckCall& call : std::span(adapter.calls, adapter.call_count)) {
      if (!call.run) throw CannotCheck("a call of the adapter has no `run`; set it");
      abilities.calls.push_back(
          {or_empty(call.name),
           (call.flags & LIFETIME_CHECK_MUTATES) ? Verb::mutate : Verb::operate,
           (call.flags & LIFETIME_CHECK_HAZARD) != 0});
    }
  }

  Answer<Handle> make(const Tensor& tensor) override {
    // The adapter only reads the prototype.
    const DLTensor prototype =
        descriptor_of(tensor, nullptr, const_cast<std::int64_t*>(tensor.shape.data()),
                      const_cast<std::int64_t*>(tensor.strides.data()));
    Handle made = nullptr;
    if (adapter_.make(&prototype, &made) != 0) return last_refusal(adapter_);
    return made;
  }

  Answer<Handle> view(Handle tensor) override {
    Handle made = nullptr;
    if (adapter_.view(tensor, &made) != 0) return last_refusal(adapter_);
    return made;
  }

  std::optional<Refusal> call(std::size_t index, Handle tensor) override {
    if (adapter_.calls[index].run(tensor) != 0) return last_refusal(adapter_);
    return std::nullopt;
  }

  void drop(Handle tensor) override { adapter_.drop(tensor); }

  const void* address(Handle tensor) override {
    const std::optional<DLTensor> description = described(tensor);
    if (!description || !description->data || description->device.device_type != kDLCPU)
      return nullptr;
    // Its shape may lie in a blob that has been released, and that is when the address matters.
    const std::optional<Extents> shape = peek_extents(description->shape, description->ndim);
    if (shape && element_count(*shape).value_or(0) == 0) return nullptr;
    return static_cast<const std::byte*>(description->data) + description->byte_offset;
  }

  std::optional<Layout> show(Handle tensor, const Tensor&) override {
    const std::optional<DLTensor> description = described(tensor);
    return description ? layout_of(*description) : std::nullopt;
  }

  void settle() override {
    if (adapter_.sync) adapter_.sync();
  }

  std::optional<std::int64_t> counter() override {
    return adapter_.count ? std::optional(adapter_.count()) : std::nullopt;
  }

  void plant_leak() override { planted_.push_back(std::make_unique<char>()); }

 private:
  std::optional<DLTensor> described(Handle tensor) const {
    DLTensor description{};
    if (!adapter_.describe || adapter_.describe(tensor, &description) != 0) return std::nullopt;
    return description;
  }

  const LifetimeCheckAdapter& adapter_;
  std::vector<std::unique_ptr<char>> planted_;
};

}  // namespace

Refusal last_refusal(const LifetimeCheckAdapter& adapter) {
  // Some libraries follow the message with a backtrace.
  const std::string reason =
      adapter.last_error ? split(trim(or_empty(adapter.last_error())), '\n').front() : "";
  return {reason};
}

Refusal NativeImporter::refusal_after(int status, Blob& blob) const {
  if (status == LIFETIME_CHECK_UNSUPPORTED) {
    if ((blob.traits & loan::needs_no_release) == 0) release(blob, release_by::caller);
  } else if (comes_back_after(status)) {
    disown_after_failure(blob);
  }
  return last_refusal(adapter_);
}

Entry describe_entry(const LifetimeCheckEntry& entry, const char* path, const char* label) {
  return {path, or_empty(entry.name), or_empty(entry.function), label};
}

std::unique_ptr<Host> load_native_host(const char* plugin, const char* argument) {
  void* library = dlopen(plugin, RTLD_NOW | RTLD_LOCAL);
  if (!library) throw CannotCheck(or_empty(dlerror()));
  auto* open_adapter =
      reinterpret_cast<decltype(&lifetime_check_adapter)>(dlsym(library, "lifetime_check_adapter"));
  if (!open_adapter) {
    throw CannotCheck(
        "it does not export lifetime_check_adapter; define that function, as declared in "
        "<lifetime_check/adapter.h>");
  }
  const char* error = "it returned no adapter";
  const LifetimeCheckAdapter* adapter = open_adapter(argument, &error);
  if (!adapter) throw CannotCheck(or_empty(error));
  if (adapter->interface_version != LIFETIME_CHECK_ADAPTER_VERSION) {
    throw CannotCheck(text(
        "it has interface version {}, and this lifetime-check reads version {}; rebuild it with "
        "this release's <lifetime_check/adapter.h>",
        adapter->interface_version, LIFETIME_CHECK_ADAPTER_VERSION));
  }
  if (!adapter->drop) throw CannotCheck("its adapter has no `drop`; set it");
  return std::make_unique<NativeHost>(*adapter);
}

}  // namespace lifetime
