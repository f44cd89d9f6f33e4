// libtorch through its stable C shim, so one binary serves every release that has the shim.

#include <cstdint>
#include <memory>

#include "scenarios/targets/c_library.hpp"

namespace lifetime {
namespace {

using lifetime_check::Deleter, lifetime_check::Unsupported;
using std::int32_t, std::int64_t;

using Handle = void*;
using Status = int32_t;
using Tensor = std::unique_ptr<void, Status (*)(Handle)>;
using Adapter = lifetime_check::Adapter<Tensor>;

using FromBlob = Status(void* data, int64_t rank, const int64_t* sizes, const int64_t* strides,
                        int64_t storage_offset, int32_t dtype, int32_t device_type,
                        int32_t device_index, Handle* made, int32_t layout,
                        const std::uint8_t* metadata, int64_t metadata_size,
                        LifetimeCheckDeleter deleter, void* context);
using BorrowBlob = Status(void* data, int64_t rank, const int64_t* sizes, const int64_t* strides,
                          int64_t storage_offset, int32_t dtype, int32_t device_type,
                          int32_t device_index, Handle* made);

constexpr const char* from_blob_name = "torch_from_blob";
constexpr const char* borrow_blob_name = "aoti_torch_create_tensor_from_blob";
constexpr int32_t no_device_index = -1;

/// The numbers are not part of the stable interface; each release has a function for each.
DTypeCodes dtypes_of(const SharedLibrary& library) {
  std::vector<DTypeCodes::Row> rows;
  const auto add = [&](const std::string& name, DLDataType dtype) {
    if (auto* code = library.find<int32_t()>("aoti_torch_dtype_" + name)) {
      rows.push_back({dtype, code()});
    }
  };
  for (const std::uint8_t bits : {8, 16, 32, 64, 128}) {
    add("int" + std::to_string(bits), {kDLInt, bits, 1});
    add("uint" + std::to_string(bits), {kDLUInt, bits, 1});
    add("float" + std::to_string(bits), {kDLFloat, bits, 1});
    add("complex" + std::to_string(bits), {kDLComplex, bits, 1});
  }
  add("bool", {kDLBool, 8, 1});
  add("bfloat16", {kDLBfloat, 16, 1});
  add("float8_e4m3fn", {kDLFloat8_e4m3fn, 8, 1});
  add("float8_e4m3fnuz", {kDLFloat8_e4m3fnuz, 8, 1});
  add("float8_e5m2", {kDLFloat8_e5m2, 8, 1});
  add("float8_e5m2fnuz", {kDLFloat8_e5m2fnuz, 8, 1});
  add("float8_e8m0fnu", {kDLFloat8_e8m0fnu, 8, 1});
  add("float4_e2m1fn_x2", {kDLFloat4_e2m1fn, 4, 2});
  return DTypeCodes(std::move(rows));
}

/// A byte offset must not be added to the data pointer, which the deleter gets back.
int64_t storage_offset_of(const DLTensor& blob) {
  const unsigned item_size = blob.dtype.bits * blob.dtype.lanes / 8;
  if (blob.byte_offset % item_size != 0) throw Unsupported("the offset is not in whole elements");
  return static_cast<int64_t>(blob.byte_offset / item_size);
}

struct Shim {
  SharedLibrary library;

  BorrowBlob* borrow_blob = library[borrow_blob_name];
  Status (*destroy)(Handle) = library["aoti_torch_delete_tensor_object"];
  Status (*reinterpret)(Handle, int64_t rank, const int64_t* sizes, const int64_t* strides,
                        int64_t added_offset, Handle*) = library["aoti_torch__reinterpret_tensor"];
  Status (*get_data)(Handle, void**) = library["aoti_torch_get_data_ptr"];
  Status (*get_rank)(Handle, int64_t*) = library["aoti_torch_get_dim"];
  Status (*get_sizes)(Handle, int64_t**) = library["aoti_torch_get_sizes"];
  Status (*get_strides)(Handle, int64_t**) = library["aoti_torch_get_strides"];
  Status (*get_dtype)(Handle, int32_t*) = library["aoti_torch_get_dtype"];
  int32_t (*cpu)() = library["aoti_torch_device_type_cpu"];
  DTypeCodes dtypes = dtypes_of(library);

  // Older releases lack these.
  FromBlob* from_blob = library.find<FromBlob>(from_blob_name);
  std::uint64_t (*abi_version)() = library.find<std::uint64_t()>("aoti_torch_abi_version");
  const char* (*last_error)() =
      library.find<const char*()>("torch_exception_get_what_without_backtrace");

  void check(Status status) const {
    if (status != 0) throw std::runtime_error(last_error ? last_error() : "libtorch refused it");
  }

  /// Owns what `make(Handle*)` gives.
  template <class Make>
  Tensor own(Make make) const {
    Handle made = nullptr;
    check(make(&made));
    return {made, destroy};
  }

  DLTensor describe(const Tensor& tensor) const {
    DLTensor description{.device = {kDLCPU, 0}};
    int64_t rank = 0;
    int32_t dtype = 0;
    check(get_data(tensor.get(), &description.data));
    check(get_rank(tensor.get(), &rank));
    check(get_sizes(tensor.get(), &description.shape));
    check(get_strides(tensor.get(), &description.strides));
    check(get_dtype(tensor.get(), &dtype));
    description.ndim = static_cast<int32_t>(rank);
    description.dtype = dtypes.dtype_of(dtype);
    return description;
  }

  std::string version() const {
    const auto part = [&](int shift) { return std::to_string((abi_version() >> shift) & 0xff); };
    return abi_version ? part(56) + "." + part(48) + "." + part(40) : "";
  }
};

void declare_from_blob(Adapter& adapter, const Shim& shim) {
  const int32_t strided = shim.library.need<int32_t()>("aoti_torch_layout_strided")();
  adapter.from_blob(from_blob_name, [&shim, strided](const DLTensor& blob, Deleter deleter) {
    const int32_t dtype = shim.dtypes.code_of(blob.dtype);
    return shim.own([&](Handle* made) {
      return shim.from_blob(blob.data, blob.ndim, blob.shape, blob.strides, storage_offset_of(blob),
                            dtype, shim.cpu(), no_device_index, made, strided, nullptr, 0,
                            deleter.function, deleter.context);
    });
  });
}

void declare(Adapter& adapter, const Shim& shim) {
  adapter.version(shim.version());
  if (shim.from_blob) {
    declare_from_blob(adapter, shim);
  } else {
    adapter.lacks("from-blob: torch_from_blob, which takes a deleter, came with libtorch 2.11");
  }
  adapter.borrows(borrow_blob_name, [&shim](const DLTensor& blob) {
    const int32_t dtype = shim.dtypes.code_of(blob.dtype);
    return shim.own([&](Handle* made) {
      return shim.borrow_blob(blob.data, blob.ndim, blob.shape, blob.strides,
                              storage_offset_of(blob), dtype, shim.cpu(), no_device_index, made);
    });
  });
  adapter.describe([&shim](Tensor& tensor) { return shim.describe(tensor); });
  adapter.view([&shim](Tensor& tensor) {
    const DLTensor whole = shim.describe(tensor);
    return shim.own([&](Handle* made) {
      return shim.reinterpret(tensor.get(), whole.ndim, whole.shape, whole.strides, 0, made);
    });
  });
}

}  // namespace
}  // namespace lifetime

const LifetimeCheckAdapter* lifetime_check_adapter(const char* argument, const char** error) {
  using namespace lifetime;
  return Adapter::define("libtorch", error, [&](Adapter& adapter) {
    // Never destroyed: tensors are dropped while the process ends.
    static const auto* const shim = new Shim{
        {argument,
         "it is too old for the stable C shim, so use a newer libtorch, or build the ATen plug-in "
         "of examples/libtorch against this one"}};
    declare(adapter, *shim);
  });
}
