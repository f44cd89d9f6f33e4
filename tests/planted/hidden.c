// Faults that an ordinary test does not show, and with FAULT=0 the same code without them.

#include <Python.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

static PyObject* pair_up(PyObject* module, PyObject* given) {
  PyObject* first = PyUnicode_FromString("the first");  // made: pair_up
  if (!first) return NULL;
  PyObject* second = PyBytes_FromString("the second");  // fails: pair_up
  if (!second) {
    if (!FAULT) Py_DECREF(first);
    return NULL;
  }
  return Py_BuildValue("NN", first, second);
}

static PyObject* unchecked(PyObject* module, PyObject* given) {
  PyObject* list = PyList_New(1);
  if (!FAULT && !list) return NULL;
  PyList_SET_ITEM(list, 0, Py_BuildValue(""));  // crash: unchecked
  return list;
}

static PyObject* silent(PyObject* module, PyObject* given) {
  char* volatile scratch = malloc(100);  // fails: silent
  if (!scratch) return FAULT ? NULL : PyErr_NoMemory();
  free(scratch);
  Py_RETURN_NONE;
}

static PyObject* wrap_twice(PyObject* module, PyObject* given) {
  char* volatile scratch = malloc(100);
  if (!scratch) return PyErr_NoMemory();
  PyObject* list = PyList_New(0);
  if (FAULT && !list) free(scratch);
  free(scratch);  // again: wrap_twice
  return list;
}

// None of these calls can fail.
static PyObject* infallible(PyObject* module, PyObject* given) {
  Py_DECREF(PyTuple_New(0));
  Py_DECREF(PyLong_FromLong(1));
  return PyBool_FromLong(PyObject_IsTrue(Py_True));
}

static PyObject* call_with(PyObject* module, PyObject* callback) {
  PyObject* argument = PyBytes_FromString("an argument");  // made: call_with
  if (!argument) return NULL;
  PyObject* result = PyObject_CallFunctionObjArgs(callback, argument, NULL);
  if (result || !FAULT) Py_DECREF(argument);
  return result;
}

static PyObject* ask(PyObject* module, PyObject* callback) {
  PyObject* answer = PyObject_CallNoArgs(callback);  // made: ask
  if (!answer) return NULL;
  const long number = PyLong_AsLong(answer);
  if (PyLong_Check(answer) || !FAULT) Py_DECREF(answer);
  return number == -1 && PyErr_Occurred() ? NULL : PyLong_FromLong(number);
}

static PyObject* total(PyObject* module, PyObject* list) {
  if (!PyList_CheckExact(list)) return PyErr_Format(PyExc_TypeError, "no list");
  double sum = 0;
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); ++i) {
    PyObject* item = PyList_GET_ITEM(list, i);
    Py_INCREF(item);  // taken: total
    const int is_float = PyFloat_CheckExact(item);
    if (is_float) sum += PyFloat_AS_DOUBLE(item);
    if (is_float || !FAULT) Py_DECREF(item);
    if (!is_float) return PyErr_Format(PyExc_TypeError, "no float");
  }
  return PyFloat_FromDouble(sum);
}

static PyObject* initial(PyObject* module, PyObject* text) {
  const char* letters = PyUnicode_AsUTF8(text);
  if (!letters && (!FAULT || !PyUnicode_Check(text) || PyErr_ExceptionMatches(PyExc_MemoryError)))
    return NULL;
  return PyLong_FromLong(letters[0]);  // crash: initial
}

static PyObject* length_of_name(PyObject* module, PyObject* name) {
  const Py_ssize_t length = PyObject_Length(name);
  // As if by a literal, which is immortal from 3.12 on.
  if (FAULT && PyUnicode_Check(name) && !PyUnicode_CHECK_INTERNED(name) && length > 1)
    Py_DECREF(name);  // freed: length_of_name
  return length < 0 ? NULL : PyLong_FromSsize_t(length);
}

static PyObject* first_if_true(PyObject* module, PyObject* list) {
  PyObject* item = PyList_GetItem(list, 0);
  if (!item) return NULL;
  if (!FAULT) Py_INCREF(item);
  const int truth = PyObject_IsTrue(item);    // freed: first_if_true
  const int is_text = PyUnicode_Check(item);  // read: first_if_true
  if (!FAULT) Py_DECREF(item);
  return truth < 0 ? NULL : PyBool_FromLong(truth && is_text);
}

static PyObject* is_true(PyObject* module, PyObject* given) {
  const int truth = PyObject_IsTrue(given);
  return truth < 0 && !FAULT ? NULL : PyBool_FromLong(truth);
}

static PyObject* view(PyObject* module, PyObject* given) {
  char* volatile memory = calloc(256, 1);
  if (!memory) return PyErr_NoMemory();
  PyObject* result = FAULT ? PyMemoryView_FromMemory(memory, 256, PyBUF_READ)
                           : PyBytes_FromStringAndSize(memory, 256);
  free(memory);  // freed: view
  return result;
}

static PyObject* remember(PyObject* module, PyObject* given) {
  static char* history[1 << 18];
  static size_t count;
  char** place = &history[count++ % (FAULT ? 1 << 18 : 500)];
  free(*place);
  *place = malloc(2000);  // made: remember
  Py_RETURN_NONE;
}

static PyObject* from_pool(PyObject* module, PyObject* given) {
  enum { pool_size = 1 << 28, item_size = 8192 };
  static char* pool;
  static size_t used;
  if (!pool)
    pool = mmap(NULL, pool_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(pool + used, 1, item_size);
  if (FAULT) used = (used + item_size) % pool_size;
  Py_RETURN_NONE;
}

static PyObject* peek(PyObject* module, PyObject* given) {
  const int file = open("/dev/null", O_RDONLY);  // made: peek
  if (!FAULT) close(file);
  Py_RETURN_NONE;
}

static void* idle(void* unused) {
  if (FAULT) sleep(1000);
  return NULL;
}

static PyObject* spawn(PyObject* module, PyObject* given) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, idle, NULL) != 0) return PyErr_NoMemory();
  FAULT ? pthread_detach(thread) : pthread_join(thread, NULL);
  Py_RETURN_NONE;
}

static PyObject* copy_name(PyObject* module, PyObject* name) {
  const char* letters = PyUnicode_AsUTF8(name);
  if (!letters) return NULL;
  static char* volatile copy;
  copy = malloc(FAULT ? 32 : strlen(letters) + 1);  // made: copy_name
  if (!copy) return PyErr_NoMemory();
  memcpy(copy, letters, FAULT && strlen(letters) > 40 ? 40 : strlen(letters));
  free(copy);
  Py_RETURN_NONE;
}

static PyObject* peek_at(PyObject* module, PyObject* offset) {
  const int file = open("/dev/null", O_RDONLY);  // made: peek_at
  if (PyLong_Check(offset) || !FAULT) close(file);
  return PyLong_Check(offset) ? PyBool_FromLong(1) : PyErr_Format(PyExc_TypeError, "no int");
}

static PyObject* after_password(PyObject* module, PyObject* arguments) {
  const char* password;
  PyObject* text;
  if (!PyArg_ParseTuple(arguments, "sO", &password, &text)) return NULL;
  if (strcmp(password, "right") != 0) return PyErr_Format(PyExc_ValueError, "wrong");
  const char* letters = PyUnicode_AsUTF8(text);
  return !letters && (!FAULT || PyErr_ExceptionMatches(PyExc_MemoryError))
             ? NULL
             : PyBool_FromLong(*letters);
}

static PyObject* inner(PyObject* module, PyObject* given) {
  const int truth = PyObject_Not(given);
  return truth < 0 && !FAULT ? NULL : PyBool_FromLong(truth);
}

// A failed allocation takes the same way out.
static PyObject* doubled(PyObject* module, PyObject* number) {
  PyObject* list = PyList_New(0);  // made: doubled
  if (!list) return NULL;
  PyObject* sum = PyNumber_Add(number, number);
  if (!sum || PyList_Append(list, sum) < 0) list = (FAULT ? (void)0 : Py_DecRef(list), NULL);
  Py_XDECREF(sum);
  return list;
}

static PyObject* is_even(PyObject* module, PyObject* number) {
  if (PyLong_Check(number)) return PyBool_FromLong(PyLong_AsUnsignedLongMask(number) % 2 == 0);
  if (PyFloat_Check(number)) return PyErr_Format(PyExc_TypeError, "no int");
  PyObject* whole = PyObject_CallMethod(number, "__int__", NULL);
  if (!whole) return NULL;
  PyObject* answer = PyLong_Check(whole) ? is_even(module, whole) : PyBool_FromLong(0);
  if (!FAULT) Py_DECREF(whole);
  return answer;
}

static PyObject* is_odd(PyObject* module, PyObject* nothing) {
  PyObject* rest = PyLong_FromLong(getpid() % 2);  // made: is_odd
  if (!rest) return NULL;
  const int truth = PyObject_IsTrue(rest);
  if (!FAULT) Py_DECREF(rest);
  return PyBool_FromLong(truth);
}

static void* queue;

static PyObject* enqueue(PyObject* module, PyObject* nothing) {
  if (!FAULT) Py_RETURN_NONE;
  void** entry = malloc(2000);  // made: enqueue
  if (!entry) return PyErr_NoMemory();
  *entry = queue;
  queue = entry;
  Py_RETURN_NONE;
}

// These are correct.

static PyObject* dequeue(PyObject* module, PyObject* nothing) {
  void** entry = queue;
  if (entry) queue = *entry;
  free(entry);
  Py_RETURN_NONE;
}

// The interpreter keeps its small ints.
static PyObject* borrow_zero(PyObject* module, PyObject* nothing) {
  PyObject* zero = PyLong_FromLong(0);
  Py_DECREF(zero);
  return PyBool_FromLong(PyObject_IsTrue(zero));
}

static int is_running;
static PyObject* events;

static PyObject* start(PyObject* module, PyObject* nothing) {
  if (!is_running) Py_INCREF(events);
  is_running = 1;
  Py_RETURN_NONE;
}

static PyObject* stop(PyObject* module, PyObject* nothing) {
  if (is_running) Py_DECREF(events);
  is_running = 0;
  Py_RETURN_NONE;
}

static PyObject* new_class(PyObject* module, PyObject* nothing) {
  return PyErr_NewException("hidden.Error", NULL, NULL);
}

static PyObject* open_named(PyObject* module, PyObject* nothing) {
  return Py_BuildValue("(is)", open("/dev/null", O_RDONLY), "null");
}

static PyObject* log_event(PyObject* module, PyObject* nothing) {
  PyObject* event = PyBytes_FromString("an event");
  const int status = event ? PyList_Append(events, event) : -1;
  Py_XDECREF(event);
  return status < 0 ? NULL : PyBool_FromLong(1);
}

static PyObject* keep_for_later(PyObject* module, PyObject* given) {
  static PyObject* kept;
  if (!kept && !(kept = PyList_New(0))) return NULL;
  return PyList_Append(kept, given) < 0 ? NULL : PyBool_FromLong(1);
}

static PyObject* only_beside_a_mapping(PyObject* module, PyObject* nothing) {
  return PyBytes_FromString("new");
}

static PyObject* never_called(PyObject* module, PyObject* given) { return PyLong_FromLong(77); }

// Each type has one fault, and is otherwise the same box.

typedef struct {
  PyObject ob_base;
  PyObject* item;
} Box;

static int box_init(Box* self, PyObject* arguments, PyObject* keywords) {
  PyObject* item;
  if (!PyArg_ParseTuple(arguments, "O", &item)) return -1;
  Py_INCREF(item);
  Py_XSETREF(self->item, item);
  return 0;
}

static int box_traverse(Box* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(self->item);
  return 0;
}

static int box_clear(Box* self) {
  Py_CLEAR(self->item);
  return 0;
}

static void box_dealloc(Box* self) {
  PyTypeObject* type = Py_TYPE(self);
  if (PyType_IS_GC(type)) PyObject_GC_UnTrack(self);
  Py_CLEAR(self->item);
  type->tp_free(self);
  Py_DECREF(type);
}

static PyObject* box_get(Box* self, void* closure) {
  return Py_BuildValue("O", self->item ? self->item : Py_None);
}

static int box_set(Box* self, PyObject* item, void* closure) {
  Py_XINCREF(item);
  Py_XSETREF(self->item, item);
  return 0;
}

static int init_once(Box* self, PyObject* arguments, PyObject* keywords) {
  PyObject* item;
  if (!PyArg_ParseTuple(arguments, "O", &item)) return -1;
  Py_INCREF(item);
  self->item = item;
  return 0;
}

static int traverse_type(Box* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return 0;
}

static int traverse_item(Box* self, visitproc visit, void* arg) {
  Py_VISIT(self->item);
  return 0;
}

static int traverse_if_filled(Box* self, visitproc visit, void* arg) {
  if (!self->item) abort();
  return box_traverse(self, visit, arg);
}

static void dealloc_tracked(Box* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_CLEAR(self->item);
  PyObject_GC_UnTrack(self);
  type->tp_free(self);
  Py_DECREF(type);
}

static PyObject* get_unchecked(Box* self, void* closure) {
  Py_INCREF(self->item);
  return self->item;
}

static int set_unchecked(Box* self, PyObject* item, void* closure) {
  Py_INCREF(item);
  Py_XSETREF(self->item, item);
  return 0;
}

static int set_late(Box* self, PyObject* item, void* closure) {
  Py_XINCREF(item);
  Py_XDECREF(self->item);
  self->item = item;
  return 0;
}

static PyObject* box_empty(Box* self, PyObject* nothing) {
  Py_CLEAR(self->item);
  Py_RETURN_NONE;
}

static PyObject* box_equal(Box* self, PyObject* other, int operation) {
  if (Py_TYPE(other) != Py_TYPE(self) || !self->item || !((Box*)other)->item)
    Py_RETURN_NOTIMPLEMENTED;
  PyObject* both = FAULT ? NULL : PyTuple_Pack(2, self->item, ((Box*)other)->item);
  if (!FAULT && !both) return NULL;
  PyObject* result =
      PyObject_RichCompare(self->item, ((Box*)other)->item, operation);  // read: Comparable
  Py_XDECREF(both);
  return result;
}

typedef struct {
  const char* name;
  PyGetSetDef members[2];
  int slot;
  void* code;
} BoxKind;

#define ITEM(get, set)                                                             \
  {                                                                                \
    {                                                                              \
      "item", (getter)(FAULT ? (get) : box_get), (setter)(FAULT ? (set) : box_set) \
    }                                                                              \
  }

static BoxKind kinds[] = {
    {"hidden.Once", ITEM(box_get, box_set), Py_tp_init, FAULT ? init_once : box_init},
    {"hidden.Opaque", ITEM(box_get, box_set), Py_tp_traverse, FAULT ? traverse_type : box_traverse},
    {"hidden.Typeless", ITEM(box_get, box_set), Py_tp_traverse,
     FAULT ? traverse_item : box_traverse},
    {"hidden.Tracked", ITEM(box_get, box_set), Py_tp_dealloc,
     FAULT ? dealloc_tracked : box_dealloc},
    {"hidden.Comparable", ITEM(box_get, box_set), Py_tp_richcompare, box_equal},
    {"hidden.Fragile", ITEM(box_get, box_set), Py_tp_traverse, traverse_if_filled},
    {"hidden.Bare", ITEM(get_unchecked, box_set)},
    {"hidden.Undeletable", ITEM(box_get, set_unchecked)},
    {"hidden.Late", ITEM(box_get, set_late)},
};

// Correct: what holds the argument belongs to the argument, and the box has only a weak reference.
static PyObject* box_watch(Box* self, PyObject* watched) {
  static PyMethodDef any = {"holder", infallible, METH_NOARGS};
  PyObject* holder = PyCFunction_New(&any, watched);
  if (!holder) return NULL;
  const int status = PyObject_SetAttrString(watched, "holder", holder);
  PyObject* weak = status == 0 ? PyWeakref_NewRef(holder, NULL) : NULL;
  Py_DECREF(holder);
  if (!weak) return NULL;
  Py_XSETREF(self->item, weak);
  Py_RETURN_NONE;
}

static PyMethodDef box_methods[] = {
    {"clear", (PyCFunction)box_empty, METH_NOARGS}, {"watch", (PyCFunction)box_watch, METH_O}, {0}};

static PyObject* type_for(BoxKind* kind) {
  PyType_Slot slots[] = {{Py_tp_init, box_init},
                         {Py_tp_traverse, box_traverse},
                         {Py_tp_clear, box_clear},
                         {Py_tp_dealloc, box_dealloc},
                         {Py_tp_getset, kind->members},
                         {0},
                         {0},
                         {0}};
  PyType_Slot* place = slots;
  while (place->slot != 0 && place->slot != kind->slot) ++place;
  *place = (PyType_Slot){kind->slot, kind->code};
  if (kind->slot == Py_tp_richcompare) place[1] = (PyType_Slot){Py_tp_methods, box_methods};
  PyType_Spec spec = {kind->name, sizeof(Box), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
  return PyType_FromSpec(&spec);
}

// Correct: a metaclass whose classes have no members, and do without the collector.
static PyObject* new_lean_class(PyTypeObject* metaclass, PyObject* arguments, PyObject* keywords) {
  PyObject *name, *bases, *members;
  if (!PyArg_ParseTuple(arguments, "OOO", &name, &bases, &members)) return NULL;
  PyObject* lean = Py_BuildValue("OO{s()ss}", name, bases, "__slots__", "__module__", "hidden");
  PyTypeObject* made = lean ? (PyTypeObject*)PyType_Type.tp_new(metaclass, lean, NULL) : NULL;
  Py_XDECREF(lean);
  if (!made) return NULL;
  made->tp_flags &= ~Py_TPFLAGS_HAVE_GC;
  made->tp_free = PyObject_Free;
  return (PyObject*)made;
}

static int lean_init(PyObject* self, PyObject* arguments, PyObject* keywords) { return 0; }

static PyObject* lean_class(void) {
  static PyTypeObject metaclass = {PyVarObject_HEAD_INIT(NULL, 0) "hidden.LeanType"};
  static PyTypeObject base = {PyVarObject_HEAD_INIT(NULL, 0) "hidden.LeanBase", sizeof(PyObject)};
  metaclass.tp_flags = base.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
  metaclass.tp_base = &PyType_Type;
  metaclass.tp_new = new_lean_class;
  base.tp_new = PyType_GenericNew;
  base.tp_init = lean_init;
  PyType_Ready(&metaclass);
  PyType_Ready(&base);
  return PyObject_CallFunction((PyObject*)&metaclass, "s(O){}", "Lean", &base);
}

// Many share one unit, and none shows it to the collector.
static PyObject* copy_measure(Box* self, PyObject* nothing) {
  if (FAULT) Py_DECREF(self->item);
  Py_RETURN_NONE;
}

static PyObject *unit, *measure_type;

static PyObject* measure(PyObject* module, PyObject* nothing) {
  Box* made = PyObject_New(Box, (PyTypeObject*)measure_type);
  if (made) Py_INCREF(made->item = unit);
  return (PyObject*)made;
}

static void prepare_measures(void) {
  static PyMethodDef methods[] = {{"copy", (PyCFunction)copy_measure, METH_NOARGS}, {0}};
  PyType_Slot slots[] = {{Py_tp_dealloc, box_dealloc}, {Py_tp_methods, methods}, {0}};
  PyType_Spec spec = {"hidden.Measure", sizeof(Box), 0, Py_TPFLAGS_DEFAULT, slots};
  measure_type = PyType_FromSpec(&spec);
  ((PyTypeObject*)measure_type)->tp_new = NULL;
  unit = PyByteArray_FromStringAndSize("metre", 5);
}

// An iterator over a bytearray, which remembers where its bytes were.
typedef struct {
  Box box;
  const char* bytes;
  Py_ssize_t place, size;
} Walker;

static PyObject* walker_type;

static PyObject* walk(PyObject* module, PyObject* owner) {
  if (!PyByteArray_CheckExact(owner)) return PyErr_Format(PyExc_TypeError, "no bytearray");
  Walker* made = (Walker*)PyType_GenericAlloc((PyTypeObject*)walker_type, 0);
  if (!made) return NULL;
  Py_INCREF(made->box.item = owner);
  made->bytes = PyByteArray_AS_STRING(owner);
  made->size = PyByteArray_GET_SIZE(owner);
  return (PyObject*)made;
}

static PyObject* next_byte(Walker* self) {
  if (!FAULT) self->bytes = PyByteArray_AS_STRING(self->box.item);
  if (!FAULT) self->size = PyByteArray_GET_SIZE(self->box.item);
  if (self->place >= self->size) return NULL;
  return PyBool_FromLong(self->bytes[self->place++] == 0);  // read: Walker
}

static void prepare_walkers(void) {
  PyType_Slot slots[] = {{Py_tp_dealloc, box_dealloc},
                         {Py_tp_iter, PyObject_SelfIter},
                         {Py_tp_iternext, next_byte},
                         {0}};
  PyType_Spec spec = {"hidden.Walker", sizeof(Walker), 0, Py_TPFLAGS_DEFAULT, slots};
  walker_type = PyType_FromSpec(&spec);
  ((PyTypeObject*)walker_type)->tp_new = NULL;
}

static PyObject* window(PyObject* module, PyObject* owner) {
  if (!PyByteArray_CheckExact(owner)) return PyErr_Format(PyExc_TypeError, "no bytearray");
  return FAULT ? PyMemoryView_FromMemory(PyByteArray_AS_STRING(owner), PyByteArray_GET_SIZE(owner),
                                         PyBUF_READ)
               : PyMemoryView_FromObject(owner);
}

#define NO_ARGUMENT(name) {#name, name, METH_NOARGS}
#define ONE_ARGUMENT(name) {#name, name, METH_O}

static PyMethodDef functions[] = {NO_ARGUMENT(pair_up),
                                  NO_ARGUMENT(unchecked),
                                  NO_ARGUMENT(silent),
                                  NO_ARGUMENT(wrap_twice),
                                  NO_ARGUMENT(infallible),
                                  ONE_ARGUMENT(call_with),
                                  ONE_ARGUMENT(ask),
                                  ONE_ARGUMENT(total),
                                  ONE_ARGUMENT(initial),
                                  ONE_ARGUMENT(length_of_name),
                                  ONE_ARGUMENT(first_if_true),
                                  ONE_ARGUMENT(is_true),
                                  NO_ARGUMENT(view),
                                  NO_ARGUMENT(remember),
                                  NO_ARGUMENT(from_pool),
                                  NO_ARGUMENT(peek),
                                  NO_ARGUMENT(spawn),
                                  NO_ARGUMENT(never_called),
                                  ONE_ARGUMENT(window),
                                  ONE_ARGUMENT(copy_name),
                                  ONE_ARGUMENT(peek_at),
                                  ONE_ARGUMENT(inner),
                                  ONE_ARGUMENT(is_even),
                                  ONE_ARGUMENT(doubled),
                                  NO_ARGUMENT(measure),
                                  ONE_ARGUMENT(keep_for_later),
                                  {"Walker", walk, METH_O},
                                  NO_ARGUMENT(is_odd),
                                  NO_ARGUMENT(enqueue),
                                  NO_ARGUMENT(dequeue),
                                  NO_ARGUMENT(borrow_zero),
                                  NO_ARGUMENT(start),
                                  NO_ARGUMENT(stop),
                                  NO_ARGUMENT(new_class),
                                  NO_ARGUMENT(open_named),
                                  NO_ARGUMENT(log_event),
                                  NO_ARGUMENT(only_beside_a_mapping),
                                  {"after_password", after_password, METH_VARARGS},
                                  {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "hidden", NULL, -1, functions};

PyMODINIT_FUNC PyInit_hidden(void) {
  PyObject* module = PyModule_Create(&definition);
  events = PyList_New(0);
  prepare_measures();
  prepare_walkers();
  PyModule_AddObject(module, "events", events);
#ifdef Py_GIL_DISABLED
  PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; ++i)
    PyModule_AddObject(module, strchr(kinds[i].name, '.') + 1, type_for(&kinds[i]));
  PyModule_AddObject(module, "Lean", lean_class());
  return module;
}
