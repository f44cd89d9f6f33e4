/* The least that an import can cost: lend a struct, call the function, drop the result. */

#include <dlpack/dlpack.h>
#include <stdlib.h>

void* PyCapsule_New(void* pointer, const char* name, void (*destructor)(void*));
void* PyObject_CallFunctionObjArgs(void* callable, ...);
void Py_DecRef(void* object);

static void free_struct(DLManagedTensor* managed) {
  free(managed->dl_tensor.data);
  free(managed);
}

void bare_loop(void* from_dlpack, long times) {
  static int64_t shape = 4;
  static int64_t stride = 1;
  for (long i = 0; i < times; ++i) {
    DLManagedTensor* managed = malloc(sizeof *managed);
    *managed = (DLManagedTensor){
        {malloc(16), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &shape, &stride, 0}, NULL, free_struct};
    void* capsule = PyCapsule_New(managed, "dltensor", NULL);
    Py_DecRef(PyObject_CallFunctionObjArgs(from_dlpack, capsule, NULL));
    Py_DecRef(capsule);
  }
}
