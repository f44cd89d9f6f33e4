#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace lifetime {

/// Reads a user's UTF-8 text, without its byte-order mark. Throws InputError if the file is
/// missing, has another encoding, or is larger than `limit` bytes.
std::string read_input_file(const std::filesystem::path& file, std::size_t limit);

}  // namespace lifetime
