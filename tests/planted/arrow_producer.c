// A table of three columns, exported as a struct array and as a stream of two. It is correct
// unless $PLANTED names a fault.

#include <stdatomic.h>

#include "arrow.h"

enum { columns = 3, rows = 4 };

typedef struct {
  atomic_int holders;
  int32_t values[rows];
} Table;

static Table* held(Table* table) {
  ++table->holders;
  return table;
}

static void let_go(Table* table) {
  if (table && --table->holders == 0) free(table);
}

static void* copy_of(const void* bytes, size_t size) { return memcpy(malloc(size), bytes, size); }

typedef struct {
  Schema children[columns], *pointers[columns];
  char* name;
} SchemaParts;

static void release_schema(Schema* schema) {
  SchemaParts* parts = schema->private_data;
  for (int i = 0; i < columns; ++i) {
    if (parts->children[i].release) parts->children[i].release(&parts->children[i]);
  }
  free(parts->name);
  free(parts);
  schema->release = NULL;
}

static Schema schema_of(int is_root) {
  SchemaParts* parts = calloc(1, sizeof *parts);
  char* name = parts->name = strdup("column");
  if (!is_root && planted("frees-name")) {
    free(parts->name);
    parts->name = NULL;
  }
  for (int i = 0; is_root && i < columns; ++i) {
    parts->children[i] = schema_of(0);
    parts->pointers[i] = &parts->children[i];
  }
  return (Schema){is_root ? "+s" : "i", name, NULL,           0,    is_root ? columns : 0,
                  parts->pointers,      NULL, release_schema, parts};
}

typedef struct {
  Array children[columns], *pointers[columns];
  const void* buffers[2];
  Table* table;
  void* owned;
} ArrayParts;

static void release_array(Array* array) {
  ArrayParts* parts = array->private_data;
  for (int i = 0; i < columns; ++i) {
    if (parts->children[i].release) parts->children[i].release(&parts->children[i]);
  }
  let_go(parts->table);
  free(parts->owned);
  free(parts);
  array->release = NULL;
}

static Array column_of(Table* table) {
  ArrayParts* parts = calloc(1, sizeof *parts);
  parts->table = held(table);
  parts->buffers[0] = parts->owned = copy_of("\x0e", 1);
  parts->buffers[1] = table->values;
  return (Array){rows, 1, 0, 2, 0, parts->buffers, NULL, NULL, release_array, parts};
}

static Array array_of(Table* table) {
  ArrayParts* parts = calloc(1, sizeof *parts);
  for (int i = 0; i < columns; ++i) {
    parts->children[i] = column_of(table);
    parts->pointers[i] = &parts->children[i];
  }
  ArrayParts* last = parts->children[2].private_data;
  if (planted("parent-owns-validity")) {
    parts->owned = last->owned;
    last->owned = NULL;
  }
  if (planted("negative-length")) parts->children[1].length = -1;
  if (planted("child-is-null")) parts->pointers[1] = NULL;
  if (planted("more-children")) parts->children[0].n_children = 1;
  return (Array){rows,
                 0,
                 0,
                 1,
                 columns,
                 parts->buffers,
                 planted("no-children") ? NULL : parts->pointers,
                 NULL,
                 release_array,
                 parts};
}

typedef struct {
  Table* table;
  int batches;
  char* scratch;
} Reader;

static int get_schema(Stream* stream, Schema* out) {
  *out = schema_of(1);
  return 0;
}

static int get_next(Stream* stream, Array* out) {
  static char shared_validity;
  Reader* reader = stream->private_data;
  *out = (Array){0};
  if (++reader->batches > 2 && !planted("no-end")) return 0;
  *out = array_of(reader->table);
  if (planted("batch-dies-with-stream")) out->children[1]->buffers[0] = reader->scratch;
  if (planted("reuses-buffer")) {
    shared_validity = (char)reader->batches;
    out->children[1]->buffers[0] = &shared_validity;
  }
  return 0;
}

static const char* get_last_error(Stream* stream) { return NULL; }

static void release_stream(Stream* stream) {
  Reader* reader = stream->private_data;
  let_go(reader->table);
  if (!(reader->batches == 0 && planted("loses-unread")) &&
      !(reader->batches == 1 && planted("loses-partly-read")))
    free(reader->scratch);
  free(reader);
  if (!planted("does-not-mark")) stream->release = NULL;
}

#define CAPSULE_OF(Struct, name)                                                 \
  static void destroy_##Struct(PyObject* capsule) {                              \
    Struct* left = PyCapsule_GetPointer(capsule, name);                          \
    if (left->release) left->release(left);                                      \
    free(left);                                                                  \
  }                                                                              \
  static PyObject* capsule_of_##Struct(Struct given) {                           \
    return PyCapsule_New(copy_of(&given, sizeof given), name, destroy_##Struct); \
  }

CAPSULE_OF(Schema, "arrow_schema")
CAPSULE_OF(Array, "arrow_array")
CAPSULE_OF(Stream, "arrow_array_stream")

static void destroy_table(PyObject* capsule) { let_go(PyCapsule_GetPointer(capsule, NULL)); }

PyObject* new_table(PyObject* module, PyObject* unused) {
  return PyCapsule_New(copy_of(&(Table){1, {1, 2, 3, 4}}, sizeof(Table)), NULL, destroy_table);
}

PyObject* export_array(PyObject* module, PyObject* table) {
  return Py_BuildValue("NN", capsule_of_Schema(schema_of(1)),
                       capsule_of_Array(array_of(PyCapsule_GetPointer(table, NULL))));
}

PyObject* export_stream(PyObject* module, PyObject* table) {
  const Reader reader = {held(PyCapsule_GetPointer(table, NULL)), 0, copy_of("\x0e", 1)};
  return capsule_of_Stream((Stream){get_schema, planted("null-callback") ? NULL : get_next,
                                    get_last_error, release_stream,
                                    copy_of(&reader, sizeof reader)});
}
