// The module `faults`: one function for each fault that a snapshot must find, and correct ones
// that look alike. tests/planted/suite calls them.

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <fcntl.h>
#include <pthread.h>
#include <structmember.h>
#include <sys/mman.h>

#define FUNCTION(name) static PyObject* name(PyObject* Py_UNUSED(module), PyObject* argument)

// Through it the compiler does not see what becomes of a block.
static void* (*volatile allocate)(size_t) = malloc;
static void (*volatile release)(void*) = free;

static PyObject *secret, *callback, *Error, *Cursor;
// Large tables are common, and make a call's effect on its library dear to see.
char table[1 << 18];

FUNCTION(lose_block) {
  allocate(PyLong_AsSize_t(argument));
  Py_RETURN_NONE;
}

FUNCTION(lose_block_elsewhere) {
  memset(allocate(PyLong_AsSize_t(argument)), 1, 1);
  Py_RETURN_NONE;
}

FUNCTION(lose_when_refusing) {
  void* buffer = allocate(100);
  if (!PyLong_Check(argument)) return PyErr_Format(PyExc_TypeError, "refused");
  release(buffer);
  Py_RETURN_NONE;
}

FUNCTION(lose_chain) {
  void** first = NULL;
  for (long i = PyLong_AsLong(argument); i > 0; --i) {
    void** link = allocate(16);
    *link = first;
    first = link;
  }
  Py_RETURN_NONE;
}

FUNCTION(lose_in_unread_global) {
  static void* volatile last;
  last = allocate(PyLong_AsSize_t(argument));
  Py_RETURN_NONE;
}

FUNCTION(lose_object) {
  const char* kind = PyUnicode_AsUTF8(argument);
  if (strcmp(kind, "float") == 0) PyFloat_FromDouble(2.5);
  if (strcmp(kind, "int") == 0) PyLong_FromLong(1 << 20);
  if (strcmp(kind, "str") == 0) PyUnicode_FromString("lost words");
  if (strcmp(kind, "list") == 0) PyList_New(0);
  if (strcmp(kind, "dict") == 0) PyDict_New();
  if (strcmp(kind, "tuple") == 0) PyTuple_Pack(1, Py_None);
  Py_RETURN_NONE;
}

FUNCTION(lose_mapping) {
  mmap(NULL, PyLong_AsSize_t(argument), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Py_RETURN_NONE;
}

static void* losing_thread(void* size) {
  void* volatile block = allocate((size_t)size);
  return block ? NULL : size;
}

FUNCTION(lose_on_thread) {
  pthread_t thread;
  pthread_create(&thread, NULL, losing_thread, (void*)PyLong_AsSize_t(argument));
  pthread_join(thread, NULL);
  Py_RETURN_NONE;
}

FUNCTION(keep_argument) {
  Py_INCREF(argument);
  Py_RETURN_NONE;
}

FUNCTION(keep_first_item) {
  Py_INCREF(PyList_GET_ITEM(argument, 0));
  Py_RETURN_NONE;
}

FUNCTION(keep_attribute) {
  if (!PyObject_GetAttrString(argument, "wanted")) return NULL;
  Py_RETURN_NONE;
}

FUNCTION(keep_result_of) {
  if (!PyObject_CallFunction(argument, "idsiiiii", 1, 2.5, "three", 4, 5, 6, 7, 8)) return NULL;
  Py_RETURN_NONE;
}

FUNCTION(keep_module) {
  if (!PyImport_Import(argument)) return NULL;
  Py_RETURN_NONE;
}

FUNCTION(keep_secret) {
  Py_INCREF(secret);
  Py_RETURN_NONE;
}

FUNCTION(keep_error_class) {
  Py_INCREF(Error);
  PyErr_SetObject(Error, argument);
  return NULL;
}

FUNCTION(return_borrowed) { return argument; }
FUNCTION(return_borrowed_item) { return PyList_GET_ITEM(argument, 0); }
FUNCTION(return_borrowed_secret) { return secret; }
FUNCTION(return_borrowed_none) { return Py_None; }

FUNCTION(wrap_borrowed) {
  PyObject* tuple = PyTuple_New(1);
  PyTuple_SetItem(tuple, 0, argument);
  return tuple;
}

FUNCTION(free_twice) {
  void* block = allocate(PyLong_AsSize_t(argument));
  release(block);
  release(block);
  Py_RETURN_NONE;
}

FUNCTION(write_after_free) {
  const size_t size = PyLong_AsSize_t(argument);
  volatile char* block = allocate(size);
  release((void*)block);
  block[size / 2] = 1;
  Py_RETURN_NONE;
}

FUNCTION(crash) {
  *(volatile int*)PyLong_AsVoidPtr(argument) = 1;
  Py_RETURN_NONE;
}

FUNCTION(make_cursor) { return PyObject_CallNoArgs(Cursor); }

// What follows loses nothing.

FUNCTION(use_block) {
  release(realloc(allocate(10), PyLong_AsSize_t(argument)));
  Py_RETURN_NONE;
}

FUNCTION(hold_block) {
  static void** newest;
  void** link = allocate(PyLong_AsSize_t(argument));
  *link = newest;
  newest = link;
  Py_RETURN_NONE;
}

FUNCTION(hold_in_ring) {
  static void* ring[30];
  static size_t turn;
  void** place = &ring[turn++ % 30];
  release(*place);
  *place = allocate(PyLong_AsSize_t(argument));
  Py_RETURN_NONE;
}

FUNCTION(hold_disguised) {
  static char* volatile inside, * volatile tagged, * volatile packed, * volatile node;
  if (!inside) {
    inside = (char*)allocate(64) + 40;
    tagged = (char*)((uintptr_t)allocate(64) | 1 | (uintptr_t)0xbeef << 48);
    packed = allocate(32);
    void* block = allocate(64);
    memcpy(packed + 3, &block, sizeof block);
    node = PyMem_Malloc(12);
    block = allocate(64);
    memcpy(node + 4, &block, sizeof block);
  }
  return PyBool_FromLong(tagged && packed && node);
}

// An optimiser makes the read its first instruction, which the border then moves.
FUNCTION(hold_lazily) {
  static PyObject* made;
  if (!made) made = PyDict_New();
  Py_INCREF(made);
  return made;
}

FUNCTION(hold_descriptor) { return PyLong_FromLong(open("/dev/null", O_RDONLY)); }
FUNCTION(open_handle) { return PyLong_FromVoidPtr(allocate(PyLong_AsSize_t(argument))); }

FUNCTION(close_handle) {
  release(PyLong_AsVoidPtr(argument));
  Py_RETURN_NONE;
}

FUNCTION(set_callback) {
  Py_INCREF(argument);
  Py_SETREF(callback, argument);
  Py_RETURN_NONE;
}

static PyObject* pile[8];
static int pile_size;

FUNCTION(push) {
  Py_INCREF(argument);
  pile[pile_size++] = argument;
  Py_RETURN_NONE;
}

// It leaves the pointer behind.
FUNCTION(pop) { return pile[--pile_size]; }

// Its owner points to the state alone.
FUNCTION(hold_module_by_state) {
  static void* volatile states[8];
  static int count;
  PyObject* module = PyImport_ImportModule("faults");
  states[count++] = PyModule_GetState(module);
  return PyBool_FromLong(states[0] != NULL);
}

FUNCTION(report_unraisable) {
  PyErr_SetObject(PyExc_ValueError, argument);
  PyErr_WriteUnraisable(NULL);
  Py_RETURN_NONE;
}

typedef struct {
  PyObject base;
  PyObject* item;
} Holder;

static int init_holder(Holder* self, PyObject* arguments, PyObject* Py_UNUSED(keywords)) {
  PyObject* item = Py_None;
  if (!PyArg_ParseTuple(arguments, "|O", &item)) return -1;
  Py_INCREF(item);
  Py_XSETREF(self->item, item);
  return 0;
}

static void dealloc_keeping_type(Holder* self) {
  Py_XDECREF(self->item);
  Py_TYPE(self)->tp_free(self);
}

static void dealloc_keeping_item(Holder* self) {
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

static void dealloc_keeping_memory(Holder* self) {
  Py_CLEAR(self->item);
  Py_DECREF(Py_TYPE(self));
}

static PyObject* get_with_surplus(Holder* self, void* Py_UNUSED(closure)) {
  Py_INCREF(self->item);
  Py_INCREF(self->item);
  return self->item;
}

static int set_without_release(Holder* self, PyObject* value, void* Py_UNUSED(closure)) {
  Py_INCREF(value);
  self->item = value;
  return 0;
}

static void dealloc_holder(Holder* self) {
  Py_XDECREF(self->item);
  dealloc_keeping_item(self);
}

static PyObject* subscript_losing(PyObject* Py_UNUSED(self), PyObject* key) {
  allocate(48);
  return PyObject_Repr(key);
}

// As extensions do, it knows its own instances by a slot.
static PyObject* add_holders(PyObject* left, PyObject* right) {
  const PyNumberMethods* methods = Py_TYPE(right)->tp_as_number;
  return PyBool_FromLong(left != right && methods && methods->nb_add == add_holders);
}

static PyObject* make_type(const char* name, void (*dealloc)(Holder*)) {
  static PyMemberDef members[] = {{"item", T_OBJECT, offsetof(Holder, item), 0, NULL}, {NULL}};
  static PyGetSetDef accessors[] = {
      {"careless", (getter)get_with_surplus, (setter)set_without_release}, {NULL}};
  PyType_Slot slots[] = {{Py_tp_getset, accessors}, {Py_tp_new, PyType_GenericNew},
                         {Py_tp_init, init_holder}, {Py_tp_dealloc, dealloc},
                         {Py_tp_members, members},  {Py_mp_subscript, subscript_losing},
                         {Py_nb_add, add_holders},  {0, NULL}};
  PyType_Spec spec = {name, sizeof(Holder), 0, Py_TPFLAGS_DEFAULT, slots};
  return PyType_FromSpec(&spec);
}

#define ONE(name) {#name, name, METH_O, NULL}
#define NONE(name) {#name, name, METH_NOARGS, NULL}

static PyMethodDef functions[] = {ONE(lose_block),
                                  ONE(lose_block_elsewhere),
                                  ONE(lose_when_refusing),
                                  ONE(lose_chain),
                                  ONE(lose_in_unread_global),
                                  ONE(lose_object),
                                  ONE(lose_mapping),
                                  ONE(lose_on_thread),
                                  ONE(keep_argument),
                                  ONE(keep_first_item),
                                  ONE(keep_attribute),
                                  ONE(keep_result_of),
                                  ONE(keep_module),
                                  NONE(keep_secret),
                                  ONE(keep_error_class),
                                  ONE(return_borrowed),
                                  ONE(return_borrowed_item),
                                  NONE(return_borrowed_secret),
                                  NONE(return_borrowed_none),
                                  ONE(free_twice),
                                  ONE(write_after_free),
                                  ONE(crash),
                                  NONE(make_cursor),
                                  ONE(use_block),
                                  ONE(hold_block),
                                  ONE(hold_in_ring),
                                  NONE(hold_disguised),
                                  NONE(hold_lazily),
                                  ONE(wrap_borrowed),
                                  NONE(hold_descriptor),
                                  ONE(open_handle),
                                  ONE(close_handle),
                                  ONE(set_callback),
                                  ONE(push),
                                  NONE(hold_module_by_state),
                                  ONE(report_unraisable),
                                  NONE(pop),
                                  {NULL}};

PyMODINIT_FUNC PyInit_faults(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "faults", NULL, 8, functions};
  PyObject* module = PyModule_Create(&definition);
  secret = PyDict_New();
  // So that a stolen reference does not free it.
  Py_INCREF(secret);
  Py_INCREF(Py_None);
  callback = Py_None;
  Error = PyErr_NewException("faults.Error", NULL, NULL);
  Py_INCREF(Error);
  PyModule_AddObject(module, "Error", Error);
  PyModule_AddObject(module, "Holder", make_type("faults.Holder", dealloc_holder));
  PyModule_AddObject(module, "Forgetful", make_type("faults.Forgetful", dealloc_keeping_item));
  PyModule_AddObject(module, "Table", make_type("faults.Table", dealloc_keeping_type));
  PyModule_AddObject(module, "Unfreed", make_type("faults.Unfreed", dealloc_keeping_memory));
  Cursor = make_type("faults.Cursor", dealloc_keeping_type);
  return module;
}
