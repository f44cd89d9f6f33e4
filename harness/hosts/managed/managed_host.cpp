#include "harness/hosts/managed/managed_host.hpp"

#include "harness/engine/server.hpp"
#include "harness/hosts/managed/idle_threads.hpp"
#include "harness/hosts/managed/managed_paths.hpp"
#include "harness/meters/fault_handler.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/model/errors.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;

class ManagedHost : public Host {
 public:
  explicit ManagedHost(std::unique_ptr<Bridge> bridge)
      : bridge_(std::move(bridge)), arrays_(*bridge_) {
    why_size_is_off = {Why::runtime_sizes_its_heap};
    abilities.survives_fork = false;
    abilities.verbs = {Verb::exit};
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

  Answer<Handle> make(const Tensor&) override { return Refusal{.why = Why::makes_no_tensors}; }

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

  const void* address(Handle tensor) override {
    const void* in_blob = arrays_.address_in_blob(tensor);
    return in_blob ? in_blob : std::bit_cast<const void*>(bridge_->address_of(tensor));
  }

  std::optional<Layout> show(Handle tensor, const Tensor&) override {
    return bridge_->describe(tensor);
  }

  void settle() override {
    const bool collected_by_itself =
        bridge_->insist({.request = Request::collect, .value = arrays_.has_holders()}).value != 0;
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
    if (keyword == "can" && what == "view") abilities.verbs.push_back(Verb::view);
    if (keyword == "can" && what == "describe") abilities.verbs.push_back(Verb::read);
    if (keyword == "can" && what == "count") counts_ = true;
    if (keyword == "can" && what == "share") {
      abilities.manners = {Manner::on_thread, Manner::on_threads};
    }
    if (keyword == "array") {
      importers.push_back(make_array_importer(*bridge_, arrays_, array_entries_++, what));
    }
    if (keyword == "blob") importers.push_back(make_blob_importer(*bridge_, blob_entries_++, what));
  }

  std::unique_ptr<Bridge> bridge_;
  LentArrays arrays_;
  int array_entries_ = 0;
  int blob_entries_ = 0;
  bool counts_ = false;
  bool threads_rest_ = true;
  std::vector<std::unique_ptr<char>> planted_;
};

}  // namespace

void serve_managed(std::unique_ptr<Bridge> bridge) noexcept {
  prepare_worker();
  share_signals_with_runtime();
  serve([&] { return std::make_unique<ManagedHost>(std::move(bridge)); });
}

}  // namespace lifetime
