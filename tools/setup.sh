# Sourced by tools/quickstart, tools/test and .ci/run. It moves to the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
build=${SMELT_BUILD_DIR:-build}
source tools/debian.sh

install_build_packages() {
  install_packages g++ cmake ninja-build mold pkgconf llvm-22-dev libzstd-dev zlib1g-dev \
    libabsl-dev libcli11-dev libzip-dev nlohmann-json3-dev libxxhash-dev libhwy-dev \
    libonnx-dev libprotobuf-dev protobuf-compiler libfccp-dev \
    libgtest-dev libgmock-dev libtbb-dev libcpp-httplib-dev python3-jsonschema graphviz qemu-user
}

# Sets `private_libraries` to their folder. Without Debian's sources there are none.
build_private_libraries() {
  private_libraries=
  command -v apt-get >/dev/null || return 0
  private_libraries=$(realpath -m "${SMELT_BUILD_DIR:-build}/private")
  tools/private-libraries "$private_libraries"
}

# Installs what the build needs and configures an optimised one. Arguments go to CMake.
set_up() {
  install_build_packages
  build_private_libraries
  # A folder that plain CMake has configured keeps its generator and its linker.
  CMAKE_GENERATOR=Ninja LDFLAGS="-fuse-ld=mold ${LDFLAGS:-}" \
    cmake -S . -B "$build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON \
    -DSMELT_PRIVATE_LIBRARIES="$private_libraries" -DSMELT_SYSROOT= --log-level=WARNING "$@"
}

# The same under AddressSanitizer and UBSan, in a folder of its own.
set_up_sanitized() {
  install_packages clang-22 libclang-rt-22-dev llvm-22
  build=$build/sanitize
  # Some tests ask for more memory than there is, and must be told so.
  export ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
  CC=clang-22 CXX=clang++-22 set_up -DSMELT_SANITIZE=ON -DSMELT_BUILD_TESTS=ON "$@"
}
