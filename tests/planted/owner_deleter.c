/* Makes an export's deleter drop a reference to its owner: with the GIL only if TAKES_GIL is set.
 */

#include <lifetime_check/adapter.h>

int PyGILState_Ensure(void);
void PyGILState_Release(int state);
void Py_DecRef(void* object);

static void drop_owner(DLManagedTensor* managed) {
#ifdef TAKES_GIL
  const int state = PyGILState_Ensure();
  Py_DecRef(managed->manager_ctx);
  PyGILState_Release(state);
#else
  Py_DecRef(managed->manager_ctx);
#endif
}

void adopt(DLManagedTensor* managed, void* owner) {
  managed->manager_ctx = owner;
  managed->deleter = drop_owner;
}
