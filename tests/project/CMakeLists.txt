add_test(NAME Project.FoldersIncludeOnlyWhatLiesBelowThem
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)

# To bring the page up to date: build/tools/op_table > docs/ops.md
add_test(NAME Project.TheTableOfOpsIsCurrent
  COMMAND sh -c [["$0" | diff "$1" -]] $<TARGET_FILE:op_table> ${PROJECT_SOURCE_DIR}/docs/ops.md)
