// The C exchange API of DLPack 1.3: a table of functions on the tensor's type.

#include "harness/hosts/paths/dlpack_structs.hpp"
#include "harness/hosts/python/python_paths.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {
namespace {

using Managed = DLManagedTensorVersioned;

Entry exchange_entry(const Declaration& declared, const char* function, const char* name = "",
                     std::vector<Manner> manners = {}) {
  Entry entry = entry_for(declared, std::move(manners));
  entry.function = function;
  entry.name = name;
  return entry;
}

Refusal failure_with_exception() {
  if (!PyErr_Occurred()) note_broken(Clause::failure_without_exception);
  return take_exception();
}

Refusal missing_function(const Entry& entry) {
  return malformed_export(state(Clause::callback_is_null, entry.function));
}

Exported take_struct(Managed* managed) {
  if (!managed) return malformed_export(state(Clause::part_missing, "struct"));
  return {std::make_unique<StructExport<Managed>>(managed)};
}

class ExchangeImporter : public Importer {
 public:
  ExchangeImporter(const Declaration& declared, const DLPackExchangeAPI& table)
      : Importer(exchange_entry(declared, "managed_tensor_to_py_object_no_sync", "",
                                {Manner::marked_copy, Manner::padded})),
        table_(table) {}

  Answer<Handle> import_blob(Lender& lender, Manner manner) override {
    if (!table_.managed_tensor_to_py_object_no_sync) return missing_function(entry);
    Blob& blob = lend_struct<Managed>(lender, traits_for(manner));
    Handle tensor = nullptr;
    auto* managed = static_cast<Managed*>(blob.descriptor);
    const int status =
        call_target([&] { return table_.managed_tensor_to_py_object_no_sync(managed, &tensor); });
    if (status == 0) return tensor;
    Refusal refusal = failure_with_exception();
    disown_after_failure(blob);
    return refusal;
  }

 private:
  const DLPackExchangeAPI& table_;
};

/// The table's functions may only be given objects of the type that has the table.
class TypedTable {
 public:
  TypedTable(const Declaration& declared, const DLPackExchangeAPI& functions)
      : table(functions), accepts_(declared.call.attribute("accepts")) {}

  std::optional<Refusal> refuse_foreign(Handle tensor) const {
    if (expect(accepts_(tensor)).is_true()) return std::nullopt;
    return Refusal{.why = Why::foreign_type};
  }

  const DLPackExchangeAPI& table;

 private:
  Object accepts_;
};

class ExchangeExporter : public Exporter {
 public:
  ExchangeExporter(const Declaration& declared, const DLPackExchangeAPI& table)
      : Exporter(exchange_entry(declared, "managed_tensor_from_py_object_no_sync")),
        typed_(declared, table) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner) override {
    if (auto refusal = typed_.refuse_foreign(tensor)) return *refusal;
    if (!typed_.table.managed_tensor_from_py_object_no_sync) return missing_function(entry);
    Managed* managed = nullptr;
    const int status = call_target(
        [&] { return typed_.table.managed_tensor_from_py_object_no_sync(tensor, &managed); });
    if (status != 0) return failure_with_exception();
    return take_struct(managed);
  }

 private:
  TypedTable typed_;
};

/// Exports fresh memory shaped like the case's tensor.
class Allocator : public Exporter {
 public:
  Allocator(const Declaration& declared, const DLPackExchangeAPI& table)
      : Exporter(exchange_entry(declared, "managed_tensor_allocator", "allocator",
                                {Manner::other_device})),
        table_(table) {
    entry.allocates = true;
  }

  Exported export_tensor(Handle, const Tensor& described, Manner manner) override {
    if (!table_.managed_tensor_allocator) return missing_function(entry);
    Extents shape = described.shape;
    DLTensor prototype = descriptor_of(described, nullptr, shape.data(), nullptr);
    if (manner == Manner::other_device) prototype.device.device_type = kDLOpenCL;
    Refusal refusal;
    const auto set_error = [](void* context, const char* kind, const char* message) {
      const std::string line = split(text("{}: {}", kind, message), '\n').front();
      static_cast<Refusal*>(context)->words = line;
    };
    Managed* managed = nullptr;
    if (table_.managed_tensor_allocator(&prototype, &managed, &refusal, set_error) != 0) {
      if (refusal.words.empty()) note_broken(Clause::failure_without_exception);
      return refusal;
    }
    return take_struct(managed);
  }

 private:
  const DLPackExchangeAPI& table_;
};

/// The table for the major version that the harness speaks, or null.
const DLPackExchangeAPI* find_table(const Object& capsule) {
  const auto* header = static_cast<DLPackExchangeAPIHeader*>(
      PyCapsule_GetPointer(capsule.get(), "dlpack_exchange_api"));
  PyErr_Clear();
  while (header && header->version.major != DLPACK_MAJOR_VERSION) header = header->prev_api;
  return reinterpret_cast<const DLPackExchangeAPI*>(header);
}

}  // namespace

void add_exchange_path(Registry registry, const Declaration& declared) {
  const DLPackExchangeAPI* table = find_table(declared.call.attribute("capsule"));
  if (!table) return add_once(registry.host.abilities.blind_spots, {Why::exchange_table_unknown});
  add_entry<ExchangeImporter, ExchangeExporter>(registry, declared, std::cref(*table));
  if (declared.imports) return;
  registry.host.exporters.push_back(std::make_unique<Allocator>(declared, *table));
  if (!table->dltensor_from_py_object_no_sync) return;
  registry.host.abilities.calls.push_back({"dltensor_from_py_object_no_sync"});
  registry.calls.emplace_back([typed = TypedTable(declared, *table)](Handle tensor) {
    std::optional<Refusal> refusal = typed.refuse_foreign(tensor);
    DLTensor borrowed{};
    if (!refusal && typed.table.dltensor_from_py_object_no_sync(tensor, &borrowed) != 0) {
      refusal = failure_with_exception();
    }
    return refusal;
  });
}

}  // namespace lifetime::python
