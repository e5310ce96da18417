// An HTTP service for a graph from f32[batch, features] to f32[batch], which it can swap under
// load.
//
//   build/docs/examples/scoring_service docs/examples/score.json
//   curl localhost:8080/score -H 'Content-Type: application/json' -d '[[1, 1, 1], [0, 0, 2]]'
//   curl localhost:8080/reload -d ''      # reads the file again

#include <httplib.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <smelt/smelt.hpp>
#include <string>
#include <utility>
#include <vector>

namespace {

using nlohmann::json;

constexpr size_t kMaxBodyBytes = 1 << 20;
constexpr std::chrono::seconds kTimeAllowed(5);
// A connection keeps its thread for as long as it is open.
constexpr size_t kConnections = 32;

struct Model {
  smelt::Program program;
  int version;
};

bool Scores(const smelt::Program& program) {
  if (program.input_count() != 1 || program.output_count() != 1) return false;
  const smelt_port input = program.input(0);
  const smelt_port output = program.output(0);
  return input.dtype == SMELT_F32 && input.rank == 2 && output.dtype == SMELT_F32 &&
         output.rank == 1;
}

class Models {
 public:
  explicit Models(std::string path) : path_(std::move(path)) {}

  // Requests go on meanwhile. If it fails, the old model stays.
  smelt::Status Reload() {
    const std::scoped_lock one_at_a_time(reloading_);
    smelt::Program program = smelt::Program::Compile(smelt::Graph::Load(path_), {.threads = 1});
    if (!program.ok()) return program.status();
    if (!Scores(program))
      return {SMELT_INVALID_ARGUMENT, "expected a graph from f32[batch,features] to f32[batch]"};
    auto model = std::make_shared<const Model>(Model{std::move(program), ++versions_});
    const std::scoped_lock lock(swapping_);
    current_.swap(model);
    return {};
  }

  std::shared_ptr<const Model> Current() {
    const std::scoped_lock lock(swapping_);
    return current_;
  }

 private:
  std::string path_;
  std::mutex reloading_;
  int versions_ = 0;
  std::mutex swapping_;
  std::shared_ptr<const Model> current_;
};

// A context keeps its program's code alive, so that goes when the last thread has moved on.
smelt::Context& ContextOfThisThread(const Model& model) {
  thread_local std::unique_ptr<smelt::Context> context;
  thread_local int version = 0;
  if (version != model.version || !context->ok()) {
    // The server's threads already keep the cores busy.
    context = std::make_unique<smelt::Context>(model.program, smelt::ContextOptions{.threads = 1});
    version = model.version;
  }
  return *context;
}

void Reply(httplib::Response& response, int status, const json& body) {
  response.status = status;
  response.set_content(body.dump(-1, ' ', false, json::error_handler_t::replace),
                       "application/json");
}

void Score(const Model& model, const httplib::Request& request, httplib::Response& response) {
  std::vector<std::vector<float>> rows;
  try {
    json::parse(request.body).get_to(rows);
  } catch (const json::exception& error) {
    return Reply(response, 400, {{"error", error.what()}});
  }
  std::vector<float> features;
  for (const std::vector<float>& row : rows) {
    if (row.size() != rows[0].size())
      return Reply(response, 400, {{"error", "the rows differ in length"}});
    features.insert(features.end(), row.begin(), row.end());
  }
  std::vector<float> scores(rows.size());
  if (!rows.empty()) {
    const smelt::Status status = ContextOfThisThread(model).Run(
        {{features.data(), {std::ssize(rows), std::ssize(rows[0])}}},
        {{scores.data(), {std::ssize(rows)}}},
        {.deadline = std::chrono::steady_clock::now() + kTimeAllowed});
    if (!status.ok()) {
      return Reply(response, status.code() == SMELT_INVALID_ARGUMENT ? 400 : 503,
                   {{"error", status.message()}});
    }
  }
  Reply(response, 200, {{"version", model.version}, {"scores", scores}});
}

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  std::string host = "127.0.0.1";
  int port = 8080;
  CLI::App app("Scores rows over HTTP. It has no authentication.");
  app.add_option("GRAPH", path)->required();
  app.add_option("--host", host)->capture_default_str();
  app.add_option("--port", port, "0 takes any that is free")->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  Models models(path);
  if (const smelt::Status status = models.Reload(); !status.ok()) {
    std::cerr << status.message() << '\n';
    return 1;
  }

  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kConnections); };
  server.set_payload_max_length(kMaxBodyBytes).set_tcp_nodelay(true).set_keep_alive_max_count(1000);
  server.Post("/score", [&](const httplib::Request& request, httplib::Response& response) {
    Score(*models.Current(), request, response);
  });
  server.Post("/reload", [&](const httplib::Request&, httplib::Response& response) {
    const smelt::Status status = models.Reload();
    if (!status.ok()) return Reply(response, 422, {{"error", status.message()}});
    Reply(response, 200, {{"version", models.Current()->version}});
  });

  const int bound = port == 0                         ? server.bind_to_any_port(host)
                    : server.bind_to_port(host, port) ? port
                                                      : -1;
  if (bound < 0) {
    std::cerr << "cannot listen on " << host << ':' << port << '\n';
    return 1;
  }
  std::cout << "listening on " << host << ':' << bound << '\n' << std::flush;
  return server.listen_after_bind() ? 0 : 1;
}
