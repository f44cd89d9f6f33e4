#include "harness/hosts/python/object.hpp"

#include "harness/meters/recorder.hpp"

namespace lifetime::python {
namespace {

/// Never released: the interpreter may end before static destructors run.
PyObject* exception_describer = nullptr;

struct Raised {
  Object type;
  Object value;
  Object traceback;
};

Raised fetch_exception(bool normalized) {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  if (type && normalized) PyErr_NormalizeException(&type, &value, &traceback);
  return {Object(type), Object(value), Object(traceback)};
}

std::string words_of_exception(const Object& exception) {
  if (!exception) return "";
  const Object line =
      exception_describer ? Object::borrow(exception_describer)(exception.get()) : Object();
  const char* words = line ? PyUnicode_AsUTF8AndSize(line.get(), nullptr) : nullptr;
  PyErr_Clear();
  return words ? words : "an exception that cannot be shown";
}

std::string describe_pending_exception() { return words_of_exception(fetch_exception(true).value); }

[[noreturn]] void throw_pending_exception() {
  const std::string words = describe_pending_exception();
  throw CannotCheck(words.empty() ? "a call failed without an exception" : words);
}

}  // namespace

Object Object::call_target_with(void* argument, const Object& keywords) const {
  if (!keywords) return call_target([&] { return (*this)(argument); });
  const Object arguments = expect(Object(PyTuple_Pack(1, argument)));
  return Object(
      call_target([&] { return PyObject_Call(pointer_, arguments.get(), keywords.get()); }));
}

Object Object::attribute(const char* name) const {
  Object found = expect(Object(PyObject_GetAttrString(pointer_, name)));
  return is_none(found) ? Object() : std::move(found);
}

std::vector<Object> Object::items() const {
  const ssize_t size = PySequence_Size(pointer_);
  if (size < 0) throw_pending_exception();
  std::vector<Object> all;
  all.reserve(size);
  for (ssize_t i = 0; i < size; ++i) all.push_back(expect(Object(PySequence_GetItem(pointer_, i))));
  return all;
}

std::string Object::string() const {
  const char* words = pointer_ ? PyUnicode_AsUTF8AndSize(pointer_, nullptr) : "";
  if (!words) throw_pending_exception();
  return words;
}

std::int64_t Object::integer() const {
  const std::int64_t number = PyLong_AsLongLong(pointer_);
  if (number == -1 && PyErr_Occurred()) throw_pending_exception();
  return number;
}

bool is_none(const Object& object) { return object.get() == Object(Py_BuildValue("")).get(); }

Object boolean(bool value) { return Object(PyBool_FromLong(value ? 1 : 0)); }

Object tuple_of(const Extents& numbers) {
  Object tuple = expect(Object(PyTuple_New(std::ssize(numbers))));
  ssize_t place = 0;
  for (const std::int64_t number : numbers)
    PyTuple_SetItem(tuple.get(), place++, Py_BuildValue("l", number));
  return tuple;
}

Object expect(Object result) {
  if (!result) throw_pending_exception();
  return result;
}

void describe_exceptions_with(Object describe) { exception_describer = describe.release(); }

Refusal take_exception() {
  if (wants_refusal_words()) return {describe_pending_exception()};
  PyErr_Clear();
  return {};
}

Answer<Handle> as_answer(Object result) {
  if (!result) return take_exception();
  return result.release();
}

Answer<Handle> as_answer_or_exception(Object result) {
  if (result) return result.release();
  Raised raised = fetch_exception(true);
  if (raised.value && raised.traceback)
    PyException_SetTraceback(raised.value.get(), raised.traceback.get());
  Answer<Handle> answer(Refusal{wants_refusal_words() ? words_of_exception(raised.value) : ""});
  answer.value = raised.value.release();
  return answer;
}

bool keeps_pending_exception(const Work& work) {
  PyErr_SetString(PyExc_ArithmeticError, "an exception that was pending before the release");
  work();
  return fetch_exception(false).type.get() == PyExc_ArithmeticError;
}

void drop_used_capsule(Object capsule, Manner manner) {
  if (manner == Manner::with_exception && !keeps_pending_exception([&] { capsule = Object(); })) {
    note_broken(Clause::exception_lost);
  }
}

}  // namespace lifetime::python
