/* A library and its adapter in plain C, with every raw path. --lib names the fault to plant. */

#include <lifetime_check/adapter.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const char* fault;

static int planted(const char* name) { return strcmp(fault, name) == 0; }

typedef struct Storage {
  atomic_int references;
  /* Only the planted race touches it. */
  int exports;
  void* data;
  int64_t length;
  int is_vector;
  LifetimeCheckDeleter deleter;
  void* context;
  DLManagedTensor* original;
  DLManagedTensor copy;
} Storage;

static void* volatile escaped;

/* The faults that only a tool sees. Each strikes tensors of rank 3 alone. */
static void misbehave(const DLTensor* tensor, int64_t length) {
  if (tensor->ndim != 3 || length == 0) return;
  if (planted("overflow")) {
    escaped = malloc(16);
    ((volatile char*)escaped)[16] = 1;
    free(escaped);
  }
  if (planted("overread") && tensor->strides[2] == 1) (void)((volatile float*)tensor->data)[length];
  if (planted("lost-block")) escaped = malloc(200);
  if (planted("cache")) {
    void** link = malloc(sizeof *link);
    *link = escaped;
    escaped = link;
  }
}

static int adopt(const DLTensor* tensor, LifetimeCheckDeleter deleter, void* context, void** out) {
  int64_t length = 1;
  if (tensor->dtype.code != kDLFloat || tensor->dtype.bits != 32 || tensor->dtype.lanes != 1) {
    return LIFETIME_CHECK_UNSUPPORTED;
  }
  for (int axis = 0; axis < tensor->ndim; ++axis) {
    if (tensor->shape[axis] < 0) return -1;
    if (!__builtin_mul_overflow(length, tensor->shape[axis], &length)) continue;
    if (planted("unclear-ownership") && deleter) deleter(tensor->data, context);
    return -1;
  }
  Storage* storage = calloc(1, sizeof *storage);
  if (!storage && planted("aborts")) abort();
  if (!storage && !planted("ignores-null")) return -1;
  const int is_vector = tensor->ndim == 1 && tensor->strides[0] == 1 && tensor->byte_offset == 0 &&
                        tensor->device.device_type == kDLCPU;
  *storage = (Storage){1, 0, tensor->data, length, is_vector, deleter, context};
  misbehave(tensor, length);
  *out = storage;
  return 0;
}

static void free_data(void* data, void* context) {
  (void)context;
  free(data);
}

static int from_malloc(const DLTensor* tensor, void** out) {
  return adopt(tensor, free_data, NULL, out);
}

static int borrow(const DLTensor* tensor, void** out) { return adopt(tensor, NULL, NULL, out); }

static void release_struct(void* data, void* context) {
  (void)data;
  Storage* storage = context;
  DLManagedTensor* managed = planted("keeps-struct") ? storage->original : &storage->copy;
  if (managed->deleter) managed->deleter(managed);
}

static int import_transient(DLManagedTensor* managed, void** out) {
  if (!managed->dl_tensor.strides) return LIFETIME_CHECK_UNSUPPORTED;
  const int status = adopt(&managed->dl_tensor, NULL, NULL, out);
  if (status != 0) return status;
  Storage* storage = *out;
  storage->deleter = release_struct;
  storage->context = storage;
  storage->original = managed;
  storage->copy = *managed;
  return 0;
}

static int view(void* tensor, void** out) {
  ++((Storage*)tensor)->references;
  *out = tensor;
  return 0;
}

static void drop(void* tensor) {
  static void* volatile last_data;
  Storage* storage = tensor;
  if (--storage->references > 0) return;
  if (planted("keeps-pointer") && last_data) (void)*(volatile char*)last_data;
  if (planted("keeps-pointer")) last_data = storage->data;
  const int calls = planted("missed-release") ? 0 : planted("double-release") ? 2 : 1;
  for (int i = 0; i < calls && storage->deleter; ++i) {
    storage->deleter(planted("wrong-pointer") ? storage : storage->data, storage->context);
  }
  free(storage);
}

static void delete_export(DLManagedTensor* managed) {
  drop(managed->manager_ctx);
  free(managed);
}

static int export_vector(void* tensor, DLManagedTensor** out) {
  Storage* storage = tensor;
  if (planted("race")) ++storage->exports;
  if (!storage->is_vector) return -1;
  *out = malloc(sizeof **out);
  if (!*out) return -1;
  ++storage->references;
  **out = (DLManagedTensor){
      {storage->data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &storage->length, NULL, 0},
      storage,
      delete_export};
  return 0;
}

const LifetimeCheckAdapter* lifetime_check_adapter(const char* argument, const char** error) {
  static LifetimeCheckEntry entries[] = {
      {.function = "from_blob", .from_blob = adopt},
      {.function = "from_malloc", .from_malloc = from_malloc},
      {.function = "borrow", .borrow_blob = borrow},
      {.function = "from_dlpack",
       .flags = LIFETIME_CHECK_TRANSIENT,
       .import_legacy = import_transient},
      {.function = "to_dlpack", .export_legacy = export_vector},
  };
  static LifetimeCheckAdapter adapter = {
      .interface_version = LIFETIME_CHECK_ADAPTER_VERSION,
      .name = "c",
      .entries = entries,
      .entry_count = sizeof entries / sizeof *entries,
      .drop = drop,
      .view = view,
      .lacks = "versioned structs: it has none",
  };
  fault = argument;
  if (planted("not-transient")) entries[3].flags = 0;
  if (planted("future-interface")) adapter.interface_version = 99;
  if (planted("no-drop")) adapter.drop = NULL;
  *error = "it was told not to load";
  return planted("no-load") ? NULL : &adapter;
}
