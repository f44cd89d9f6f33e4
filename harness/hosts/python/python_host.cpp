#include "harness/hosts/python/python_host.hpp"

#include <array>

#include "harness/hosts/python/private_heap.hpp"
#include "harness/hosts/python/python_paths.hpp"
#include "harness/hosts/python/python_stacks.hpp"
#include "harness/hosts/python/reference_watch.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {
namespace {

struct PythonPath {
  std::string_view name;
  /// In a reader's words.
  const char* label;
  void (*add)(Registry registry, const Declaration& declared);
};

constexpr auto paths = std::to_array<PythonPath>({
    {"dlpack-legacy", "DLPack legacy capsule", add_capsule_path},
    {"dlpack-versioned", "DLPack versioned capsule", add_capsule_path},
    {"dlpack-object-legacy", "__dlpack__ with the legacy struct", add_dlpack_object_path},
    {"dlpack-object-versioned", "__dlpack__ with the versioned struct", add_dlpack_object_path},
    {"dlpack-exchange", "DLPack C exchange API", add_exchange_path},
    {"buffer", "buffer protocol", add_buffer_path},
    {"arrow", "Arrow C data interface", add_arrow_path},
    {"arrow-stream", "Arrow C stream interface", add_arrow_stream_path},
    {"ndarray", "NumPy array", add_ndarray_path},
    {call_path, "check", add_check_path},
});

class PythonHost : public Host {
 public:
  explicit PythonHost(Object bridge)
      : bridge_(std::move(bridge)),
        adapter_(bridge_.attribute("adapter")),
        make_(adapter_.attribute("make")),
        view_(adapter_.attribute("view")),
        address_(adapter_.attribute("address")),
        read_(adapter_.attribute("read")),
        owner_(adapter_.attribute("owner")),
        counter_(bridge_.attribute("counter")),
        settle_(bridge_.attribute("settle")) {
    describe_exceptions_with(bridge_.attribute("describe_exception"));
    if (bridge_.attribute("has_private_heap").is_true()) count_private_heap();
    describe_abilities();
    stacks = python_stacks();
    if (bridge_.attribute("calls")) add_caller();
    for (const Object& call : adapter_.attribute("calls").items()) add_call(call);
    for (const Object& entry : bridge_.attribute("entries").items()) add_declaration(entry);
    // Else each fork would do it, and copy every page that the cache points to.
    PyType_ClearCache();
  }

  Answer<Handle> make(const Tensor& tensor) override {
    if (made_for_ != &tensor) {
      make_shape_ = tuple_of(tensor.shape);
      make_dtype_ = Object(Py_BuildValue("s", dtype_name(tensor.dtype).c_str()));
      made_for_ = &tensor;
    }
    return as_answer(make_(make_shape_.get(), make_dtype_.get()));
  }

  Answer<Handle> view(Handle tensor) override { return as_answer(view_(tensor)); }

  std::optional<Refusal> call(std::size_t index, Handle tensor) override {
    return calls_[index](tensor);
  }

  void drop(Handle tensor) override { Py_DecRef(static_cast<PyObject*>(tensor)); }

  const void* address(Handle tensor) override {
    const Object number = ask(address_, tensor, "address");
    if (!number) return nullptr;
    const void* pointer = PyLong_AsVoidPtr(number.get());
    if (PyErr_Occurred()) throw CannotCheck("the adapter's `address` must return an int or None");
    return pointer;
  }

  std::optional<Layout> show(Handle tensor, const Tensor& lent) override {
    const std::int64_t count = element_count(lent.shape).value_or(INT64_MAX);
    if (!is_readable(lent) || count > large_blob) return std::nullopt;
    shown_ = ask(read_, tensor, "read");
    if (!shown_) return std::nullopt;
    char* bytes = nullptr;
    ssize_t size = 0;
    if (PyBytes_AsStringAndSize(shown_.get(), &bytes, &size) != 0) {
      throw CannotCheck("the adapter's `read` must return bytes or None");
    }
    // Any other size means that the target has converted the elements.
    if (size != count * item_size(lent.dtype)) return std::nullopt;
    return Layout{reinterpret_cast<std::byte*>(bytes), lent.dtype, true, lent.shape,
                  in_bytes(compact_strides(lent.shape), lent.dtype)};
  }

  void settle() override { expect(settle_()); }

  std::optional<std::int64_t> counter() override {
    return counter_ ? std::optional(expect(counter_()).integer()) : std::nullopt;
  }

  void collect_everything() override { run_on_bridge("collect_everything"); }
  void exempt_survivors() override { run_on_bridge("exempt_survivors"); }
  void find_bounded_caches() override { caches_ = expect(bridge_.attribute("bounded_caches")()); }
  void trim_bounded_caches(bool wholly) override {
    if (caches_) expect(caches_.attribute("trim")(boolean(wholly).get()));
  }
  void plant_leak() override { run_on_bridge("plant_leak"); }

  /// Entries of the type cache come and go.
  void empty_own_caches() override { PyType_ClearCache(); }

  bool start_snapshots(const std::string& library, int journal, bool with_twins) override {
    // Else the first guarded call would seem to keep the memory handler.
    if (caller) static_cast<PythonCaller&>(*caller).uncover_numpy();
    stop_counting_private_heap();
    const Object file(Py_BuildValue("y", library.c_str()));
    const Object number(Py_BuildValue("i", journal));
    const Object is_deep(Py_BuildValue("i", with_twins ? 1 : 0));
    prepare_snapshot_ =
        bridge_.attribute("start_snapshots")(file.get(), number.get(), is_deep.get());
    if (!prepare_snapshot_) throw CannotCheck(take_exception().words);
    return true;
  }

  void prepare_snapshot() override { expect(prepare_snapshot_()); }

  std::string in_users_words(const std::string& name) override {
    const Object words = string_of(name);
    PyErr_Clear();
    return words ? expect(bridge_.attribute("with_file_names")(words.get())).string() : name;
  }

  std::optional<std::string> holder_of(const std::vector<TrackedBlock>& blocks) override {
    const Object pairs = expect(Object(PyTuple_New(std::ssize(blocks))));
    ssize_t place = 0;
    for (const TrackedBlock& block : blocks)
      PyTuple_SetItem(pairs.get(), place++, Py_BuildValue("(kk)", block.address, block.size));
    const Object words = expect(bridge_.attribute("holder_of")(pairs.get()));
    return is_none(words) ? std::nullopt : std::optional(words.string());
  }

  std::unique_ptr<OwnerWatch> watch(Handle tensor, bool with_owner) override {
    return watch_references(tensor, with_owner ? ask(owner_, tensor, "owner") : Object(), bridge_);
  }

  void drop_in_cycle(Handle tensor) override {
    expect(bridge_.attribute("abandon_in_cycle")(tensor));
    drop(tensor);
  }

  bool keeps_exception(const Work& work) override { return keeps_pending_exception(work); }

  void unlocked(const Work& work) override {
    PyThreadState* state = PyEval_SaveThread();
    work();
    PyEval_RestoreThread(state);
  }

  void entered(const Work& work) override {
    const int state = PyGILState_Ensure();
    work();
    PyGILState_Release(state);
  }

  void at_shutdown(const Work& work) override {
    const Object capsule = expect(Object(PyCapsule_New(new Work(work), nullptr, [](PyObject* self) {
      (*std::unique_ptr<Work>(static_cast<Work*>(PyCapsule_GetPointer(self, nullptr))))();
    })));
    expect(bridge_.attribute("keep_until_exit")(capsule.get()));
  }

  pid_t fork() override {
    PyOS_BeforeFork();
    const pid_t child = ::fork();
    child == 0 ? PyOS_AfterFork_Child() : PyOS_AfterFork_Parent();
    return child;
  }

 private:
  void run_on_bridge(const char* method) { expect(bridge_.attribute(method)()); }

  /// Calls one of the adapter's optional questions; null where it has no answer.
  static Object ask(const Object& question, Handle tensor, std::string_view name) {
    if (!question) return {};
    Object answer = question(tensor);
    if (!answer) note_unchecked(Why::adapter_raised, name, take_exception().words);
    return answer && is_none(answer) ? Object() : std::move(answer);
  }

  void describe_abilities() {
    abilities = {.name = adapter_.attribute("name").string(),
                 .version = adapter_.attribute("version").string(),
                 .host = "python",
                 .host_version = bridge_.attribute("host_version").string(),
                 .verbs = {Verb::exit},
                 .manners = {Manner::with_exception, Manner::in_cycle},
                 .makes_own_choice = bridge_.attribute("makes_own_choice").is_true()};
    if (bridge_.attribute("lacks_numpy").is_true()) abilities.lacks.push_back({Why::has_no_numpy});
    for (const Object& file : expect(bridge_.attribute("source_files")()).items())
      abilities.files.push_back(file.string());
    for (const Object& note : bridge_.attribute("function_notes").items()) {
      const auto word = [&](const char* name) { return note.attribute(name).string(); };
      abilities.functions.push_back({word("name"), word("written"), word("source")});
    }
    if (make_) abilities.verbs.push_back(Verb::make);
    if (view_) abilities.verbs.push_back(Verb::view);
    if (read_) abilities.verbs.push_back(Verb::read);
    if (adapter_.attribute("threads").is_true()) {
      abilities.manners.insert(abilities.manners.end(), {Manner::on_thread, Manner::on_threads});
    }
    if (const Object forks = adapter_.attribute("fork")) abilities.survives_fork = forks.is_true();
  }

  void add_caller() {
    caller = std::make_unique<PythonCaller>(bridge_);
    abilities.verbs.insert(abilities.verbs.end(), {Verb::call, Verb::share, Verb::read});
  }

  void add_call(const Object& declared) {
    abilities.calls.push_back(
        {declared.attribute("name").string(),
         declared.attribute("mutates").is_true() ? Verb::mutate : Verb::operate,
         declared.attribute("hazard").is_true()});
    calls_.emplace_back([function = declared.attribute("call")](Handle tensor) {
      return function(tensor) ? std::nullopt : std::optional(take_exception());
    });
  }

  void add_declaration(const Object& entry) {
    const auto word = [&](const char* name) { return entry.attribute(name).string(); };
    Strings reimporters;
    for (const Object& name : entry.attribute("reimporters").items())
      reimporters.push_back(name.string());
    const auto* path = std::ranges::find(paths, word("path"), &PythonPath::name);
    if (path == paths.end())
      throw CannotCheck(text("the adapter names the unknown path '{}'", word("path")));
    const Declaration declared{{.path = word("path"),
                                .name = word("name"),
                                .function = word("function"),
                                .label = path->label,
                                .opaque = entry.attribute("opaque").is_true(),
                                .carrier = word("carrier"),
                                .reimporters = reimporters},
                               entry.attribute("imports").is_true(),
                               entry.attribute("call"),
                               entry.attribute("carrier_call"),
                               entry.attribute("reimport_call"),
                               bridge_,
                               entry.attribute("bind"),
                               static_cast<PythonCaller*>(caller.get())};
    path->add({*this, calls_}, declared);
  }

  Object bridge_;
  Object adapter_;
  Object make_;
  Object view_;
  Object address_;
  Object read_;
  Object owner_;
  Object counter_;
  Object settle_;
  std::vector<CallOnTensor> calls_;
  /// The arguments of `make`, kept from one turn of a loop to the next.
  const Tensor* made_for_ = nullptr;
  Object make_shape_;
  Object make_dtype_;
  Object shown_;
  Object caches_;
  Object prepare_snapshot_;
};

}  // namespace
}  // namespace lifetime::python

std::unique_ptr<lifetime::Host> lifetime::load_python_host(void* bridge) {
  return std::make_unique<python::PythonHost>(python::Object::borrow(bridge));
}
