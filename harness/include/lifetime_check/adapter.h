/* The C interface between lifetime-check and a native adapter. See
 * docs/reference.md#native-adapters. */

#ifndef LIFETIME_CHECK_ADAPTER_H
#define LIFETIME_CHECK_ADAPTER_H

#include <stddef.h>
#include <stdint.h>

/* A library may bring its own copy of DLPack, or none. */
#ifndef DLPACK_DLPACK_H_
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#else
#include "fallback/dlpack.h"
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases read every earlier version. */
#define LIFETIME_CHECK_ADAPTER_VERSION 1

struct DLManagedTensorVersioned;

/* A `void* tensor` is the adapter's own handle. A function that returns `int` returns 0 for
 * success and anything else for a refusal. None may throw. */

/* The refusal is the adapter's own: the library was not called, and nothing was released. */
#define LIFETIME_CHECK_UNSUPPORTED INT32_MIN

/* A failed import has released the blob. Without this flag, it may or may not have. */
#define LIFETIME_CHECK_RELEASES_ON_FAILURE 1u
/* A DLPack import copies the struct: the caller frees its own when the call returns, and the
 * deleter may be given the copy. */
#define LIFETIME_CHECK_TRANSIENT 2u

/* To be called once, with the description's `data` and the context that came with it. */
typedef void (*LifetimeCheckDeleter)(void* data, void* context);

/* One function of the library. Set the members for the paths that it serves. */
typedef struct LifetimeCheckEntry {
  /* What findings blame. */
  const char* function;
  /* Tells several entries on one path apart in case ids; may be NULL. */
  const char* name;
  uint32_t flags;

  int (*import_legacy)(DLManagedTensor* managed, void** tensor);
  int (*import_versioned)(struct DLManagedTensorVersioned* managed, void** tensor);
  int (*export_legacy)(void* tensor, DLManagedTensor** managed);
  int (*export_versioned)(void* tensor, struct DLManagedTensorVersioned** managed);

  /* These take raw CPU memory. The description has strides, and lasts until the call returns. */

  int (*from_blob)(const DLTensor* description, LifetimeCheckDeleter deleter, void* context,
                   void** tensor);
  /* The library gives `data` to free(). */
  int (*from_malloc)(const DLTensor* description, void** tensor);
  /* The caller frees the data, after the last holder is dropped and `sync` has returned. */
  int (*borrow_blob)(const DLTensor* description, void** tensor);
} LifetimeCheckEntry;

/* The call reshapes, resizes or rebinds its tensor in place, and is tried under a live export. */
#define LIFETIME_CHECK_MUTATES 1u
/* The library documents the call as unsafe, so what it breaks is a warning. */
#define LIFETIME_CHECK_HAZARD 2u

/* A call on a live tensor. One that does not mutate is looped, and checked for growth. */
typedef struct LifetimeCheckCall {
  const char* name;
  int (*run)(void* tensor);
  uint32_t flags;
} LifetimeCheckCall;

/* The library cannot be used in a child forked after it has loaded. */
#define LIFETIME_CHECK_NO_FORK 1u
/* The library may be used by one thread only. */
#define LIFETIME_CHECK_SINGLE_THREADED 2u

typedef struct LifetimeCheckAdapter {
  /* LIFETIME_CHECK_ADAPTER_VERSION */
  uint32_t interface_version;
  /* The target's name in case ids. */
  const char* name;
  const char* version;
  uint32_t flags;

  const LifetimeCheckEntry* entries;
  size_t entry_count;
  void (*drop)(void* tensor);

  /* The rest may be NULL; what needs it is then reported as not checked. */

  /* A second tensor over all of the same elements. */
  int (*view)(void* tensor, void** view);
  /* A tensor with the prototype's shape and dtype, in filled memory of the library's own. */
  int (*make)(const DLTensor* prototype, void** tensor);
  /* Describes the tensor without exporting it; the pointers need only last until the next call. */
  int (*describe)(void* tensor, DLTensor* description);
  /* Waits for the library's queued work, and collects its garbage. */
  void (*sync)(void);
  /* The library's own count of live native objects. */
  int64_t (*count)(void);
  /* Why the calling thread's last call was refused. */
  const char* (*last_error)(void);

  const LifetimeCheckCall* calls;
  size_t call_count;

  /* For the report: what this release of the library lacks, one line each. */
  const char* lacks;
} LifetimeCheckAdapter;

/* The one symbol that an adapter exports. `argument` is the value of --lib, or "". On failure it
 * returns NULL and sets `*error`. All that it returns must last as long as the process. */
__attribute__((visibility("default"))) const LifetimeCheckAdapter* lifetime_check_adapter(
    const char* argument, const char** error);

#ifdef __cplusplus
}
#endif

#endif
