#include "tests/compiler/hunt/saved_example.h"

#include "frontends/graph_files.h"
#include "frontends/npy/npy.h"
#include "ir/types/status.h"
#include "runtime/files/output_files.h"

namespace smelt {

absl::Status SaveExample(const Example& example, const std::string& folder) {
  SMELT_RETURN_IF_ERROR(MakeFolder(folder));
  SMELT_RETURN_IF_ERROR(SaveGraph(example.graph, folder + "/graph.json"));
  OutputFiles files;
  for (size_t i = 0; i < example.inputs.size(); ++i) {
    const std::string& name = example.graph[example.graph.inputs[i].node].origin.name;
    SMELT_RETURN_IF_ERROR(
        files.Add(absl::StrCat(folder, "/", name, ".npy"),
                  [&](std::ostream& out) { return WriteNpy(example.inputs[i], out); }));
  }
  return files.Commit();
}

}  // namespace smelt
