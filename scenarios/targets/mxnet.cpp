// MXNet 1.x through its C API, with the asynchronous engine that it has by default.

#include <cstdint>
#include <cstring>
#include <memory>

#include "scenarios/targets/c_library.hpp"

namespace lifetime {
namespace {

using std::int64_t;

using Handle = void*;
using Array = std::unique_ptr<void, int (*)(Handle)>;
using Adapter = lifetime_check::Adapter<Array>;

constexpr int cpu_device = 1;
constexpr int on_every_thread = 2;

struct Api {
  SharedLibrary library;

  int (*from_dlpack)(DLManagedTensor*, Handle*) = library["MXNDArrayFromDLPack"];
  int (*from_dlpack_ex)(DLManagedTensor*, bool transient,
                        Handle*) = library["MXNDArrayFromDLPackEx"];
  int (*to_dlpack)(Handle, DLManagedTensor**) = library["MXNDArrayToDLPack"];
  int (*create)(const int64_t* shape, int rank, int device_type, int device_id, int delay_alloc,
                int dtype, Handle*) = library["MXNDArrayCreateEx64"];
  int (*reshape)(Handle, int rank, int64_t* shape, bool reverse,
                 Handle*) = library["MXNDArrayReshape64"];
  int (*destroy)(Handle) = library["MXNDArrayFree"];
  int (*get_data)(Handle, void**) = library["MXNDArrayGetData"];
  int (*get_shape)(Handle, int* rank, int64_t**) = library["MXNDArrayGetShapeEx64"];
  int (*get_dtype)(Handle, int*) = library["MXNDArrayGetDType"];
  int (*get_device)(Handle, int* type, int* id) = library["MXNDArrayGetContext"];
  int (*find_operator)(const char* name, void**) = library["NNGetOpHandle"];
  int (*invoke)(void* op, int input_count, Handle* inputs, int* output_count, Handle** outputs,
                int parameter_count, const char** keys,
                const char** values) = library["MXImperativeInvoke"];
  int (*wait_to_read)(Handle) = library["MXNDArrayWaitToRead"];
  int (*wait_for_all)() = library["MXNDArrayWaitAll"];
  int (*set_numpy_shapes)(int scope, int* previous) = library["MXSetIsNumpyShape"];
  int (*get_version)(int*) = library["MXGetVersion"];
  const char* (*last_error)() = library["MXGetLastError"];

  DTypeCodes dtypes{{{{kDLFloat, 32, 1}, 0},
                     {{kDLFloat, 64, 1}, 1},
                     {{kDLFloat, 16, 1}, 2},
                     {{kDLUInt, 8, 1}, 3},
                     {{kDLInt, 32, 1}, 4},
                     {{kDLInt, 8, 1}, 5},
                     {{kDLInt, 64, 1}, 6},
                     {{kDLBool, 8, 1}, 7},
                     {{kDLBfloat, 16, 1}, 12}}};

  void check(int status) const {
    if (status != 0) throw std::runtime_error(last_error());
  }

  /// Owns what `make(Handle*)` gives.
  template <class Make>
  Array own(Make make) const {
    Handle made = nullptr;
    check(make(&made));
    return {made, destroy};
  }

  /// Arrays are always compact. The shape lasts until this thread's next call.
  DLTensor describe(const Array& array) const {
    DLTensor description{.device = {kDLCPU, 0}};
    int dtype = 0;
    int device = 0;
    check(get_data(array.get(), &description.data));
    check(get_dtype(array.get(), &dtype));
    check(get_device(array.get(), &device, &description.device.device_id));
    check(get_shape(array.get(), &description.ndim, &description.shape));
    description.dtype = dtypes.dtype_of(dtype);
    if (device != cpu_device) description.device.device_type = kDLCUDA;
    return description;
  }

  Array make(const DLTensor& prototype) const {
    const int dtype = dtypes.code_of(prototype.dtype);
    Array array = own([&](Handle* made) {
      return create(prototype.shape, prototype.ndim, cpu_device, 0, 0, dtype, made);
    });
    std::size_t bytes = prototype.dtype.bits / 8;
    for (int axis = 0; axis < prototype.ndim; ++axis) bytes *= prototype.shape[axis];
    if (bytes > 0) std::memset(describe(array).data, 1, bytes);
    return array;
  }

  /// Returns at once. The queued work holds both arrays, so the engine may be the last to let go.
  void queue(void* op, const Array& input) const {
    Handle inputs = input.get();
    Handle* outputs = nullptr;
    int output_count = 0;
    check(invoke(op, 1, &inputs, &output_count, &outputs, 0, nullptr, nullptr));
    for (int i = 0; i < output_count; ++i) destroy(outputs[i]);
  }

  std::string version() const {
    int number = 0;
    check(get_version(&number));
    return std::to_string(number / 10000) + "." + std::to_string(number / 100 % 100) + "." +
           std::to_string(number % 100);
  }
};

void declare_exchanges(Adapter& adapter, const Api& api) {
  adapter.imports<DLManagedTensor>(
      "MXNDArrayFromDLPack",
      [&api](DLManagedTensor* managed) {
        return api.own([&](Handle* made) { return api.from_dlpack(managed, made); });
      },
      "kept");
  adapter.imports<DLManagedTensor>(
      "MXNDArrayFromDLPackEx",
      [&api](DLManagedTensor* managed) {
        return api.own([&](Handle* made) { return api.from_dlpack_ex(managed, true, made); });
      },
      "transient", LIFETIME_CHECK_TRANSIENT);
  adapter.exports("MXNDArrayToDLPack", [&api](Array& array) {
    DLManagedTensor* managed = nullptr;
    // The export does not wait for queued writes; that is the caller's duty.
    api.check(api.wait_to_read(array.get()));
    api.check(api.to_dlpack(array.get(), &managed));
    return managed;
  });
}

void declare(Adapter& adapter, const Api& api) {
  // Otherwise an extent of 0, and a rank of 0, mean "not known yet".
  int previous = 0;
  api.check(api.set_numpy_shapes(on_every_thread, &previous));

  adapter.version(api.version());
  declare_exchanges(adapter, api);
  adapter.make([&api](const DLTensor& prototype) { return api.make(prototype); });
  adapter.describe([&api](Array& array) { return api.describe(array); });
  adapter.view([&api](Array& array) {
    const DLTensor whole = api.describe(array);
    return api.own([&](Handle* made) {
      return api.reshape(array.get(), whole.ndim, whole.shape, false, made);
    });
  });
  void* negative = nullptr;
  api.check(api.find_operator("negative", &negative));
  adapter.operation("negative", [&api, negative](Array& array) { api.queue(negative, array); });
  adapter.sync([&api] { api.wait_for_all(); });
}

}  // namespace
}  // namespace lifetime

const LifetimeCheckAdapter* lifetime_check_adapter(const char* argument, const char** error) {
  using namespace lifetime;
  return Adapter::define("mxnet", error, [&](Adapter& adapter) {
    // Never destroyed: arrays are dropped while the process ends.
    static const auto* const api = new Api{{argument, "use the libmxnet.so of MXNet 1.9"}};
    declare(adapter, *api);
  });
}
