#include "harness/run/wire/protocol.hpp"

#include "harness/run/wire/json_support.hpp"

namespace lifetime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DType, code, bits, lanes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variation, parameter, change)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tensor, name, dtype, shape, strides, byte_offset, misalignment,
                                   device, major_version, null_strides, null_data, null_deleter,
                                   read_only, chosen_by_target, groups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entry, path, name, function, label, manners, carries, opaque,
                                   allocates, carrier, reimporters, variations, ends_with_tensor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, name, verb, hazard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FunctionNote, name, written, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Abilities, name, version, host, host_version, importers,
                                   exporters, calls, verbs, manners, makes_own_choice, lacks,
                                   blind_spots, files, functions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Greeting, error, abilities, forks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, importer, exporter, lifecycle, tensor, variations, loop,
                                   snapshot, carrier_only, timed_turns, self_test)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Limits, iterations, exact_iterations, max_memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Batch, tensors, lifecycles, jobs, limits, thorough,
                                   outlasts_caches)

template <class Message>
std::string encode(const Message& message) {
  return nlohmann::json(message).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class Message>
Message decode(const std::string& line) {
  return nlohmann::json::parse(line).get<Message>();
}

template std::string encode(const std::vector<Tensor>&);
template std::string encode(const Greeting&);
template std::string encode(const Batch&);
template std::vector<Tensor> decode(const std::string&);
template Greeting decode(const std::string&);
template Batch decode(const std::string&);

}  // namespace lifetime
