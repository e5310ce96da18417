// A service that has a protobuf, an Abseil and an ONNX Runtime of its own, and runs one model in
// both engines. The script beside this file builds it.

#include <absl/status/status.h>
#include <absl/strings/str_cat.h>
#include <google/protobuf/struct.pb.h>
#include <onnxruntime_cxx_api.h>

#include <array>
#include <cstdio>
#include <smelt/smelt.hpp>

int main() {
  google::protobuf::Value request;
  request.set_number_value(3);
  if (!request.ParseFromString(request.SerializeAsString())) return 1;
  std::array<float, 2> x = {static_cast<float>(request.number_value()), 4};
  const int64_t length = 2;

  const Ort::Env environment;
  Ort::Session session(environment, "square.onnx", Ort::SessionOptions());
  const Ort::Value input = Ort::Value::CreateTensor(
      Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault), x.data(), 2, &length, 1);
  const std::array<const char*, 2> names = {"x", "y"};

  std::array<float, 2> y = {};
  smelt::Context context(smelt::Program::Compile(smelt::Graph::Load("square.onnx")));
  const smelt::Status status = context.Run({{x.data(), {2}}}, {{y.data(), {2}}});
  const auto theirs = session.Run({}, &names[0], &input, 1, &names[1], 1);
  const absl::Status said = absl::UnknownError(
      absl::StrCat(status.message(), y[0], " ", y[1], " ", theirs[0].GetTensorData<float>()[0]));
  std::puts(std::string(said.message()).c_str());
}
