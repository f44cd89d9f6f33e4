#include "harness/hosts/paths/arrow/exports.hpp"

#include <mutex>
#include <utility>

#include "harness/hosts/paths/arrow/survey.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/safe_memory.hpp"

namespace lifetime {
namespace {

template <class Struct>
Struct moved_from(Struct& source) {
  const Struct moved = source;
  source.release = nullptr;
  return moved;
}

template <class Struct>
void release_taken(Struct& taken) {
  if (!taken.release) return;
  taken.release(&taken);
  if (std::exchange(taken.release, nullptr)) note_broken(Clause::release_not_marked);
}

/// Schemas and arrays, each of which has a release of its own.
class TakenArrays : public Export {
 public:
  void add(std::string name, const ArrowSchema& schema) {
    if (!is_looping()) given_.add(name, schema);
    schemas_.push_back({std::move(name), schema});
  }

  /// It is described by the newest schema.
  void add(std::string name, const ArrowArray& array, bool has_values) {
    if (!is_looping()) given_.add(name, schemas_.back().taken, array, has_values);
    arrays_.push_back({std::move(name), array, schemas_.size() - 1, has_values});
  }

  void hide_values() { has_all_values_ = false; }
  const ViolationDetail& defect() const { return given_.defect; }

  std::optional<Layout> first_layout() const override { return layout_in(given_); }

  std::optional<Layout> layout() const override {
    ArrowSurvey now;
    for (std::size_t index = 0; index < schemas_.size(); ++index) {
      const auto& [name, schema] = schemas_[index];
      now.add(name, schema);
      for (const Array& array : arrays_) {
        if (array.schema == index) now.add(array.name, schema, array.taken, array.has_values);
      }
    }
    return layout_in(now);
  }

  void release() override {
    for (Array& array : arrays_) release_taken(array.taken);
    for (Schema& schema : schemas_) release_taken(schema.taken);
  }

 protected:
  const ArrowSchema& schema() const { return schemas_.back().taken; }

 private:
  struct Schema {
    std::string name;
    ArrowSchema taken;
  };

  struct Array {
    std::string name;
    ArrowArray taken;
    std::size_t schema;
    bool has_values;
  };

  std::optional<Layout> layout_in(const ArrowSurvey& survey) const {
    if (survey.defect) return std::nullopt;
    Layout layout = survey.layout;
    layout.shows_values = layout.shows_values && has_all_values_;
    return layout;
  }

  std::vector<Schema> schemas_;
  std::vector<Array> arrays_;
  ArrowSurvey given_;
  bool has_all_values_ = true;
};

class TakenStream : public TakenArrays {
 public:
  TakenStream(const ArrowArrayStream& stream, Manner manner, Host& host)
      : stream_(stream), manner_(manner), host_(host) {}

  bool is_pending() const override { return manner_ != Manner::unread && !is_read_; }

  std::optional<Refusal> read_on() override {
    if (!is_pending()) return std::nullopt;
    is_read_ = true;
    std::optional<Refusal> refusal;
    host_.unlocked([&] {
      // Streams of one reader share their place in it, and none has promised to bear threads.
      static std::mutex one_at_a_time;
      const std::scoped_lock lock(one_at_a_time);
      refusal = read();
    });
    is_malformed_ = refusal && refusal->why == Why::malformed_export;
    // The batches have to outlive it.
    if (!is_malformed_ && manner_ != Manner::partly_read) release_taken(stream_);
    return refusal;
  }

  void release() override {
    if (is_malformed_) return;
    TakenArrays::release();
    release_taken(stream_);
  }

 private:
  Refusal failure(int code) {
    hide_values();
    const char* message = stream_.get_last_error(&stream_);
    if (!wants_refusal_words()) return {};
    const std::string words = message ? PageReader().letters(message, 200).value_or("") : "";
    return {text("the stream fails with error {}{}{}", code, words.empty() ? "" : ": ",
                 split(words, '\n').front())};
  }

  std::optional<Refusal> read() {
    constexpr int most_read = 1000;
    ArrowSchema given{};
    if (const int code = call_target([&] { return stream_.get_schema(&stream_, &given); }))
      return failure(code);
    if (!given.release) return malformed_export(state(Clause::part_missing, "schema"));
    add("schema", given);
    for (int number = 0; !defect(); ++number) {
      if (number == most_read) note_unchecked(Why::stream_without_end);
      if (number == (manner_ == Manner::partly_read ? 1 : most_read)) {
        hide_values();
        break;
      }
      ArrowArray batch{};
      if (const int code = call_target([&] { return stream_.get_next(&stream_, &batch); }))
        return failure(code);
      if (!batch.release) break;
      if (const ViolationDetail detail = take_batch(number, batch)) return malformed_export(detail);
    }
    return defect() ? std::optional(malformed_export(defect())) : std::nullopt;
  }

  /// Keeps the first few, and releases the others at once.
  ViolationDetail take_batch(int number, ArrowArray& batch) {
    constexpr int most_kept = 8;
    std::string name = text("batch {}", number);
    if (batch.length > 0 && (has_rows_ || number >= most_kept)) hide_values();
    if (number < most_kept) {
      add(std::move(name), batch, !has_rows_);
      has_rows_ = has_rows_ || batch.length > 0;
      return defect();
    }
    ArrowSurvey survey;
    if (!is_looping()) survey.add(name, schema(), batch, false);
    if (!survey.defect) release_taken(batch);
    return survey.defect;
  }

  ArrowArrayStream stream_;
  Manner manner_;
  Host& host_;
  bool is_read_ = false;
  bool has_rows_ = false;
  bool is_malformed_ = false;
};

}  // namespace

Exported take_arrow_array(ArrowSchema& schema, ArrowArray& array, Manner manner) {
  ArrowSchema root_schema = moved_from(schema);
  ArrowArray root = moved_from(array);
  auto whole = std::make_unique<TakenArrays>();
  whole->add("schema", root_schema);
  whole->add(arrow_root, root, true);
  if (whole->defect()) return malformed_export(whole->defect());
  if (manner != Manner::children_moved || root.n_children == 0) return {std::move(whole)};
  auto children = std::make_unique<TakenArrays>();
  for (std::int64_t i = 0; i < root.n_children; ++i) {
    children->add(child_of("schema", i), moved_from(*root_schema.children[i]));
    children->add(child_of(arrow_root, i), moved_from(*root.children[i]), i == 0);
  }
  if (root.n_children > 1) children->hide_values();
  whole->release();
  return {std::move(children)};
}

Exported take_arrow_stream(ArrowArrayStream& stream, Manner manner, Host& host) {
  const ArrowArrayStream moved = moved_from(stream);
  const char* missing = !moved.get_schema       ? "get_schema"
                        : !moved.get_next       ? "get_next"
                        : !moved.get_last_error ? "get_last_error"
                                                : nullptr;
  if (missing) return malformed_export(state(Clause::callback_is_null, missing));
  auto taken = std::make_unique<TakenStream>(moved, manner, host);
  if (manner == Manner::read_late) return {std::move(taken)};
  if (std::optional<Refusal> refusal = taken->read_on()) {
    taken->release();
    return *refusal;
  }
  return {std::move(taken)};
}

}  // namespace lifetime
