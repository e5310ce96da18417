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
