# ONNX's messages are generated here for protobuf's lite runtime. That has no process-wide registry,
# so they cannot clash with a host's own copy of ONNX.
pkg_check_modules(protobuf_lite REQUIRED IMPORTED_TARGET protobuf-lite)
find_program(SMELT_PROTOC protoc REQUIRED)
find_path(SMELT_ONNX_INCLUDE_DIR onnx/onnx.proto REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(sources ${generated}/onnx/onnx.pb.cc ${generated}/newer_fields.pb.cc)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${sources} ${generated}/onnx/onnx.pb.h ${generated}/newer_fields.pb.h
  COMMAND ${SMELT_PROTOC} --cpp_out=lite:${generated}
    -I${CMAKE_CURRENT_SOURCE_DIR} -I${SMELT_ONNX_INCLUDE_DIR} onnx/onnx.proto newer_fields.proto
  DEPENDS newer_fields.proto ${SMELT_ONNX_INCLUDE_DIR}/onnx/onnx.proto)
add_library(smelt_onnx_messages STATIC ${sources})
set_target_properties(smelt_onnx_messages PROPERTIES UNITY_BUILD OFF)
target_include_directories(smelt_onnx_messages SYSTEM PUBLIC ${generated})
if(SMELT_PRIVATE_LIBRARIES)
  target_link_libraries(smelt_onnx_messages PUBLIC ${SMELT_PRIVATE_LIBRARIES}/lib/libprotobuf-lite.a)
else()
  target_link_libraries(smelt_onnx_messages PUBLIC PkgConfig::protobuf_lite)
endif()
