# Checks each #include against the layers. Linking alone would miss what lives in headers.
# Usage: cmake -DROOT=PROJECT_FOLDER -P layering.cmake
cmake_minimum_required(VERSION 3.22)

# Fails for each file below `folder` that includes a header matching `forbidden`, unless the file's
# own path matches the optional third argument.
function(forbid folder forbidden)
  file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/${folder}/*.cc ${ROOT}/${folder}/*.h*)
  if(NOT sources)
    message(SEND_ERROR "${folder} has no sources")
  endif()
  if(ARGC GREATER 2)
    list(FILTER sources EXCLUDE REGEX "^(${ARGV2})")
  endif()
  foreach(source IN LISTS sources)
    file(STRINGS ${ROOT}/${source} includes REGEX "^#include [\"<](${forbidden})")
    foreach(include IN LISTS includes)
      message(SEND_ERROR "${source} breaks the layering: ${include}")
    endforeach()
  endforeach()
endfunction()

# From the bottom up. Each may include those before it.
set(layers ir runtime compiler frontends tools tests)
while(layers MATCHES ";")
  list(POP_FRONT layers layer)
  list(JOIN layers "|" above)
  forbid(${layer} "(${above})/|\\.\\./")
  forbid(${layer} "llvm(-c)?/" "compiler/(codegen|jit)/")
  forbid(${layer} "nlohmann/|zip\\.h" "frontends/|tools/cli/")
  forbid(${layer} "onnx/" "frontends/onnx/")
endwhile()

# The runtime, and the types themselves, need nothing else of the IR.
file(GLOB rest_of_ir RELATIVE ${ROOT} ${ROOT}/ir/*)
list(REMOVE_ITEM rest_of_ir ir/types)
list(JOIN rest_of_ir "|" rest_of_ir)
forbid(ir/types "${rest_of_ir}")
forbid(runtime "${rest_of_ir}")

# The command line compiles, runs, streams and reports through the C API alone. It reads files and
# interprets graphs itself, and hands a graph over in its handle.
file(GLOB behind_the_api RELATIVE ${ROOT} ${ROOT}/runtime/* ${ROOT}/frontends/api/*)
list(REMOVE_ITEM behind_the_api runtime/files frontends/api/client.h frontends/api/graph_handle.h)
list(JOIN behind_the_api "|" behind_the_api)
forbid(tools/cli "compiler/|frontends/report/|${behind_the_api}")

# The Python binding is a user of the C API.
forbid(frontends/python "absl/|ir/|runtime/|compiler/")

# The public headers show nothing but themselves and the standard library.
forbid(runtime/include "absl/|ir/|runtime/")
