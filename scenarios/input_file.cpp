#include "scenarios/input_file.hpp"

#include <fcntl.h>

#include <array>
#include <cstring>

#include "harness/model/errors.hpp"
#include "harness/model/text.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime {

std::string read_input_file(const std::filesystem::path& file, std::size_t limit) {
  const auto complaint = [&](const std::string& words) {
    return InputError(text("{}: {}", file.string(), words));
  };
  const auto unreadable = [&] {
    return complaint(text("cannot read it: {}; check the path", std::strerror(errno)));
  };
  const auto too_large = [&] {
    return complaint(
        text("it is larger than {}, the limit for such a file; check that it is the "
             "right one",
             byte_size(static_cast<double>(limit))));
  };
  const Descriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) throw unreadable();
  std::error_code size_is_unknown;
  if (file_size(file, size_is_unknown) > limit && !size_is_unknown) throw too_large();

  std::string contents;
  std::array<char, 65536> chunk;
  for (ssize_t count = 0; (count = read(input.number(), chunk.data(), chunk.size())) != 0;) {
    if (count < 0) throw unreadable();
    const std::string_view part(chunk.data(), static_cast<std::size_t>(count));
    if (contains(part, '\0')) throw complaint("it is not UTF-8 text (UTF-16?); save it as UTF-8");
    contents += part;
    if (contents.size() > limit) throw too_large();
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (contents.starts_with(byte_order_mark)) contents.erase(0, byte_order_mark.size());
  return contents;
}

}  // namespace lifetime
