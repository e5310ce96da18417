#include <array>
#include <cstdio>
#include <smelt/smelt.hpp>

int main() {
  const auto program = smelt::Program::Compile(smelt::Graph::Load("standardise.json"));
  smelt::Context context(program);
  const std::array<float, 6> x = {1, 2, 3, 10, 30, 50};
  std::array<float, 6> y;
  const smelt::Status status = context.Run({{"x", x.data(), {2, 3}}}, {{"y", y.data(), {2, 3}}});
  if (status.ok()) std::printf("%.3f %.3f %.3f\n", y[0], y[1], y[2]);
  if (!status.ok()) std::puts(status.message());
  return status.code();
}
