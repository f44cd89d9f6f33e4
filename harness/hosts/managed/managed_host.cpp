#include "harness/hosts/managed/managed_host.hpp"

#include "harness/hosts/managed/gc_handles.hpp"
#include "harness/hosts/managed/idle_threads.hpp"
#include "harness/hosts/managed/managed_paths.hpp"
#include "harness/meters/fault_handler.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/model/errors.hpp"
#include "harness/subjects/server.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;

class ManagedHost : public Host {
 public:
  ManagedHost(std::unique_ptr<Bridge> bridge, const std::vector<Reason>& lacks)
      : bridge_(std::move(bridge)), arrays_(*bridge_) {
    why_size_is_off = {Why::runtime_sizes_its_heap};
    abilities.survives_fork = false;
    abilities.verbs = {Verb::exit};
    abilities.manners = {Manner::unclosed};
    abilities.lacks = lacks;
    Message opened{.request = Request::open};
    if (bridge_->send(opened) != Reply::done) throw CannotCheck(opened.words());
    for (std::int64_t index = 0; index < opened.value; ++index) {
      const std::string line =
          bridge_->insist({.request = Request::declaration, .value = index}).words();
      const std::size_t space = line.find(' ');
      declare(line.substr(0, space), line.substr(space + 1));
    }
    if (!contains(abilities.verbs, Verb::read)) {
      abilities.lacks.push_back({Why::describes_no_tensor});
    }
    if (!counts_) abilities.lacks.push_back({Why::has_no_count});
  }

  Answer<Handle> make(const Tensor& tensor) override {
    if (tensor.shape.size() > Message::highest_rank) return Refusal{.why = Why::makes_no_tensors};
    Message message{.request = Request::make};
    message.set_layout(tensor, nullptr);
    if (bridge_->send(message) != Reply::done) return Refusal{message.words()};
    return as_handle(message.tensor);
  }

  Answer<Handle> view(Handle tensor) override {
    Message message{.request = Request::view, .tensor = as_number(tensor)};
    if (bridge_->send(message) != Reply::done) return Refusal{message.words()};
    arrays_.add_view(as_handle(message.tensor), tensor);
    return as_handle(message.tensor);
  }

  std::optional<Refusal> call(std::size_t index, Handle tensor) override {
    Message message{Request::operate, as_number(tensor), static_cast<std::int64_t>(index)};
    if (bridge_->send(message) != Reply::done) return Refusal{message.words()};
    return std::nullopt;
  }

  void drop(Handle tensor) override {
    arrays_.remove_holder(tensor);
    bridge_->insist({.request = Request::drop, .tensor = as_number(tensor)});
  }

  void forget(Handle tensor) override {
    arrays_.remove_holder(tensor);
    bridge_->insist({.request = Request::forget, .tensor = as_number(tensor)});
  }

  void enter_scope() override { bridge_->insist({.request = Request::enter_scope}); }
  void leave_scope() override { bridge_->insist({.request = Request::leave_scope}); }

  const void* address(Handle tensor) override {
    const void* in_blob = arrays_.address_in_blob(tensor);
    return in_blob ? in_blob : std::bit_cast<const void*>(bridge_->address_of(tensor));
  }

  std::optional<Layout> show(Handle tensor, const Tensor&) override {
    return bridge_->describe(tensor);
  }

  void settle() override {
    const Message collected =
        bridge_->insist({.request = Request::collect, .value = !is_looping()});
    const bool collected_by_itself = collected.value != 0;
    live_bytes_ = collected.key;
    // A thread that never sleeps must not cost the whole wait at every collection.
    threads_rest_ = wait_for_idle_threads(threads_rest_ ? 1000ms : 20ms);
    arrays_.release_the_gone();
    if (collected_by_itself && counts_ && is_looping()) {
      record(journal().progress().job, EventKind::unchecked, Reason{Why::collected_in_loop});
    }
  }

  std::optional<std::int64_t> counter() override {
    if (!counts_) return std::nullopt;
    return bridge_->insist({.request = Request::count}).value;
  }

  void read_managed_heap(Sample& sample) override {
    sample.managed_bytes = live_bytes_;
    sample.managed_handles = live_gc_handles();
  }

  /// The heap meter is for the native side; what a collector frees is no leak.
  void plant_leak() override { planted_.push_back(std::make_unique<char>()); }

  void entered(const Work& work) override { bridge_->entered(work); }

 private:
  void declare(const std::string& keyword, const std::string& what) {
    if (keyword == "name") abilities.name = what;
    if (keyword == "version") abilities.version = what;
    if (keyword == "host") abilities.host = what;
    if (keyword == "host-version") abilities.host_version = what;
    if (keyword == "operation") abilities.calls.push_back({what});
    if (keyword == "can") declare_ability(what);
    if (keyword == "array") add_array_importer(what, Shapes::legal);
    if (keyword == "checked-array") add_array_importer(what, Shapes::negative_too);
    if (keyword == "shaped-array") add_array_importer(what, Shapes::of_arrays);
    if (keyword == "export" || keyword == "bound-export") {
      exporters.push_back(
          make_view_exporter(*bridge_, arrays_, static_cast<int>(exporters.size()), what));
      exporters.back()->entry.ends_with_tensor = keyword == "bound-export";
    }
    if (keyword == "blob") importers.push_back(make_blob_importer(*bridge_, blob_entries_++, what));
  }

  void declare_ability(const std::string& what) {
    std::vector<Manner>& manners = abilities.manners;
    if (what == "make") abilities.verbs.push_back(Verb::make);
    if (what == "view") abilities.verbs.push_back(Verb::view);
    if (what == "describe") abilities.verbs.push_back(Verb::read);
    if (what == "count") counts_ = true;
    if (what == "share") manners.insert(manners.end(), {Manner::on_thread, Manner::on_threads});
    if (what == "openScope") {
      abilities.verbs.push_back(Verb::scope);
      manners.push_back(Manner::to_scope);
    }
  }

  void add_array_importer(const std::string& function, Shapes shapes) {
    importers.push_back(make_array_importer(*bridge_, arrays_, array_entries_++, function, shapes));
  }

  std::unique_ptr<Bridge> bridge_;
  LentArrays arrays_;
  int array_entries_ = 0;
  int blob_entries_ = 0;
  /// As the last collection left them.
  std::int64_t live_bytes_ = 0;
  bool counts_ = false;
  bool threads_rest_ = true;
  std::vector<std::unique_ptr<char>> planted_;
};

}  // namespace

void serve_managed(std::unique_ptr<Bridge> bridge, const std::vector<Reason>& lacks) noexcept {
  prepare_worker();
  share_signals_with_runtime();
  serve([&] { return std::make_unique<ManagedHost>(std::move(bridge), lacks); });
}

}  // namespace lifetime
