add_test(NAME Project.FoldersIncludeOnlyWhatLiesBelowThem
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)

# To bring a file up to date, run its command into it.
function(test_is_current name file)
  list(JOIN ARGN " " arguments)
  add_test(NAME Project.${name}IsCurrent COMMAND sh -c "\"$0\" ${arguments} | diff \"$1\" -"
    $<TARGET_FILE:smelt> ${PROJECT_SOURCE_DIR}/docs/${file})
endfunction()
test_is_current(TheTableOfOps ops.md ops --markdown)
test_is_current(TheSchema graph.schema.json schema)
