# Sourced by the scripts beside it. It moves to a new folder that holds a user's project.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$root"/tests/api/consumer/project/CMakeLists.txt \
  "$root"/docs/examples/{first.cc,first_in_c.c,standardise.json} "$folder"
cd "$folder" || exit

fail() {
  echo "$*" >&2
  exit 1
}

expect_results() {
  local program output
  for program in "$@"; do
    output=$("$program") || fail "$program failed: $output"
    [[ $output == "-1.225 0.000 1.225" ]] || fail "$program printed: $output"
  done
}

# The two libraries in this folder load only the C and C++ runtimes, and the small one is small.
expect_self_contained() {
  local library needed size
  for library in "$1"/libsmelt{,_runtime}.so; do
    needed=$(objdump --private-headers "$library" | awk '$1 == "NEEDED" { print $2 }')
    grep -q '^libc\.' <<<"$needed" || fail "cannot tell what $library needs"
    if grep -Ev '^(lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.|ld-linux)' <<<"$needed"; then
      fail "$library needs more than the C and C++ runtimes"
    fi
  done
  size=$(stat --dereference --format %s "$1/libsmelt_runtime.so")
  ((size < 1500000)) || fail "libsmelt_runtime.so has $size bytes"
}
