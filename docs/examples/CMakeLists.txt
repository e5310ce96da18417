foreach(source first.cc first_in_c.c build_in_code.cc embed.cc train_logistic_regression.cc scoring_service.cc)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE smelt::smelt)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wpedantic $<$<BOOL:${SMELT_WERROR}>:-Werror>)
endforeach()

find_package(CLI11 REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
target_link_libraries(scoring_service PRIVATE
  PkgConfig::httplib nlohmann_json::nlohmann_json CLI11::CLI11 Threads::Threads)
