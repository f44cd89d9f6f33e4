/* A library that tries the harness itself, and its adapter. --lib names what it does. */

#include <lifetime_check/adapter.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static const char* habit;
static int does(const char* name) { return strcmp(habit, name) == 0; }

typedef struct Tensor {
  atomic_int references;
  DLManagedTensor* lent;
  float* own;
  DLTensor description;
  int64_t shape[8];
} Tensor;

enum { QUEUE = 1 << 16 };
static DLManagedTensor* _Atomic queue[QUEUE];
static atomic_int queued;
static int is_corrupted;
static int64_t shared_shape[8];
static Tensor* newest;
static float* free_list[256];
static int free_count;

static void* release_queued(void* unused) {
  for (int next = 0;; usleep(2000)) {
    for (; next < queued; ++next) queue[next % QUEUE]->deleter(queue[next % QUEUE]);
  }
  return unused;
}

static void release_later(DLManagedTensor* managed) {
  pthread_t thread;
  if (queued == 0) pthread_create(&thread, NULL, release_queued, NULL);
  queue[queued % QUEUE] = managed;
  ++queued;
}

/* As small as a managed runtime's, with a page that may not be touched below it. */
static void install_small_signal_stack(void) {
  enum { PAGE = 4096 };
  static _Thread_local int is_installed;
  if (is_installed++) return;
  const size_t size = getauxval(AT_MINSIGSTKSZ) + PAGE;
  char* memory = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE);
  sigaltstack(&(stack_t){.ss_sp = memory + PAGE, .ss_size = size}, NULL);
}

static void* touch_on_small_stack(void* data) {
  install_small_signal_stack();
  (void)*(volatile char*)data;
  return NULL;
}

static int take(DLManagedTensor* managed, void** out) {
  const DLTensor* lent = &managed->dl_tensor;
  const int is_plain = lent->ndim <= 8 && lent->dtype.code == kDLFloat && lent->dtype.bits == 32 &&
                       lent->dtype.lanes == 1 && managed->deleter;
  if (lent->ndim > 0 && lent->shape[0] < 0) is_corrupted = does("corruptible");
  if (!is_plain && managed->deleter && does("refuses-late")) release_later(managed);
  if (!is_plain) return -1;
  Tensor* tensor = calloc(1, sizeof *tensor);
  *tensor = (Tensor){.references = 1, .lent = managed, .description = *lent};
  tensor->description.shape = does("shares-shape") ? shared_shape : tensor->shape;
  memcpy(tensor->description.shape, lent->shape, lent->ndim * sizeof(int64_t));
  const int swaps =
      does("swaps-unlike") && newest && newest->lent && newest->shape[0] != tensor->shape[0];
  if (swaps) {
    tensor->lent = newest->lent;
    newest->lent = managed;
  }
  *out = newest = tensor;
  return 0;
}

static int make(const DLTensor* prototype, void** out) {
  if (prototype->ndim != 1 || prototype->shape[0] > 16) return -1;
  Tensor* tensor = calloc(1, sizeof *tensor);
  *tensor = (Tensor){.references = 1, .description = *prototype, .shape = {prototype->shape[0]}};
  tensor->own = free_count > 0 ? free_list[--free_count] : calloc(16, 16);
  tensor->description.data = tensor->own;
  tensor->description.shape = tensor->shape;
  tensor->description.strides = NULL;
  *out = tensor;
  return 0;
}

static void release_again_much_later(DLManagedTensor* managed) {
  enum { DELAY = 200 };
  static DLManagedTensor* released[DELAY];
  static int count;
  void (*deleter)(DLManagedTensor*) = managed->deleter;
  deleter(managed);
  released[count++ % DELAY] = managed;
  if (count == 2 * DELAY) deleter(released[0]);
}

static void drop(void* handle) {
  Tensor* tensor = handle;
  if (--tensor->references > 0) return;
  DLManagedTensor* lent = tensor->lent;
  if (lent && does("releases-again")) {
    release_again_much_later(lent);
  } else if (lent && !is_corrupted) {
    lent->deleter(lent);
  }
  if (lent && does("small-signal-stacks")) {
    pthread_t thread;
    pthread_create(&thread, NULL, touch_on_small_stack, tensor->description.data);
    pthread_join(thread, NULL);
  }
  if (tensor->own && free_count < 256 && !does("reallocates") && !does("reallocates-in-export")) {
    free_list[free_count++] = tensor->own;
  } else {
    free(tensor->own);
  }
  if (tensor == newest) newest = NULL;
  free(tensor);
}

static int describe(void* tensor, DLTensor* out) {
  *out = ((Tensor*)tensor)->description;
  return 0;
}

static int grow(void* handle) {
  Tensor* tensor = handle;
  /* The block has room for this, so the allocator need not move it. */
  tensor->description.data = tensor->own = realloc(tensor->own, 16 * 16 + 4);
  return 0;
}

typedef struct Export {
  DLManagedTensor managed;
  int64_t length;
} Export;

static void delete_export(DLManagedTensor* managed) {
  if (managed->manager_ctx) drop(managed->manager_ctx);
  free(managed);
}

static int give(void* handle, DLManagedTensor** out) {
  Tensor* tensor = handle;
  if (!tensor->own) return -1;
  Export* exported = malloc(sizeof *exported);
  *exported = (Export){{tensor->description, does("recycles") ? NULL : tensor, delete_export},
                       tensor->shape[0]};
  exported->managed.dl_tensor.shape = &exported->length;
  if (!does("recycles")) ++tensor->references;
  if (does("reallocates-in-export")) grow(tensor);
  for (int i = 0; i < 1100000 && does("frees-a-lot"); ++i) {
    void* volatile block = malloc(1);
    free(block);
  }
  *out = &exported->managed;
  return 0;
}

const LifetimeCheckAdapter* lifetime_check_adapter(const char* argument, const char** error) {
  static LifetimeCheckEntry entries[] = {
      {.function = "take", .import_legacy = take},
      {.function = "give", .export_legacy = give},
  };
  static LifetimeCheckCall calls[] = {
      {.name = "grow", .flags = LIFETIME_CHECK_MUTATES, .run = grow}};
  static LifetimeCheckAdapter adapter = {
      .interface_version = LIFETIME_CHECK_ADAPTER_VERSION,
      .name = "unruly",
      .flags = LIFETIME_CHECK_SINGLE_THREADED,
      .entries = entries,
      .entry_count = 2,
      .calls = calls,
      .drop = drop,
      .make = make,
      .describe = describe,
  };
  (void)error;
  habit = argument;
  adapter.call_count = does("reallocates");
  if (does("small-signal-stacks")) install_small_signal_stack();
  if (getenv("NO_FORK")) adapter.flags |= LIFETIME_CHECK_NO_FORK;
  return &adapter;
}
