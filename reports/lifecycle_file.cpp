#include "reports/lifecycle_file.hpp"

#include "reports/markup.hpp"

namespace lifetime {

void write_lifecycle_file(std::ostream& stream, const Case& saved) {
  const Lifecycle& lifecycle = *saved.lifecycle;
  stream << "schema = 1\nabout = " << toml_string(lifecycle.about) << "\nsteps = [\n";
  for (const std::string& step : step_texts(lifecycle))
    stream << "  " << toml_string(step) << ",\n";
  stream << "]\nloop = " << toml_string(name_of(lifecycle.loop)) << '\n';
  if (saved.input_name() != lifecycle.name) return;
  if (saved.arguments) {
    Strings varied;
    for (const Variation& variation : saved.arguments->variations)
      varied.push_back(toml_string(variation_text(variation)));
    stream << text("\n[tensor]\nvaried = [{}]\n", join(varied, ", "));
    return;
  }
  const Tensor& tensor = *saved.tensor;
  stream << text("\n[tensor]\ndtype = \"{}\"\nshape = [{}]\n", dtype_name(tensor.dtype),
                 join(numerals(tensor.shape), ", "));
  if (tensor.strides != compact_strides(tensor.shape))
    stream << text("strides = [{}]\n", join(numerals(tensor.strides), ", "));
  if (tensor.byte_offset != 0) stream << "byte_offset = " << tensor.byte_offset << '\n';
  if (tensor.misalignment != 0) stream << "misalignment = " << tensor.misalignment << '\n';
  if (tensor.null_strides) stream << "null_strides = true\n";
  if (tensor.null_data) stream << "null_data = true\n";
  if (tensor.null_deleter) stream << "null_deleter = true\n";
  if (tensor.read_only) stream << "read_only = true\n";
}

}  // namespace lifetime
