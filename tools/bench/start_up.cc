// Times the first load and run of a compiled file in a new process, with libsmelt_runtime alone.
// Every symbol is 1, and every input zero.

#include <CLI/CLI.hpp>
#include <chrono>
#include <complex>
#include <deque>
#include <iostream>
#include <smelt/smelt.hpp>
#include <vector>

namespace {

class Buffers {
 public:
  smelt::Tensor Make(const smelt_port& port) {
    std::vector<int64_t> sizes;
    for (int axis = 0; axis < port.rank; ++axis) sizes.push_back(std::abs(port.dims[axis].size));
    const smelt::Shape shape(sizes);
    return {port.name, port.dtype, blocks_.emplace_back(shape.element_count()).data(), shape};
  }

 private:
  // Of the widest dtype.
  std::deque<std::vector<std::complex<double>>> blocks_;
};

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  CLI::App app("Prints the microseconds from nothing to the first result.");
  app.add_option("FILE.smelt", path)->required();
  CLI11_PARSE(app, argc, argv);

  const auto start = std::chrono::steady_clock::now();
  const auto program = smelt::Program::Load(path);
  Buffers buffers;
  std::vector<smelt::Tensor> inputs;
  std::vector<smelt::Tensor> outputs;
  for (size_t i = 0; i < program.input_count(); ++i)
    inputs.push_back(buffers.Make(program.input(i)));
  for (size_t i = 0; i < program.output_count(); ++i)
    outputs.push_back(buffers.Make(program.output(i)));
  const smelt::Status status = smelt::Context(program).Run(inputs, outputs);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  if (!status.ok()) std::cerr << status.message() << '\n';
  if (status.ok()) std::cout << time.count() << '\n';
  return status.code();
}
