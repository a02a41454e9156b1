# zeppole_library(NAME LIBRARIES...): a static library of every source in and below this folder.
function(zeppole_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC zeppole_headers ${ARGN})
endfunction()

# Adds every folder directly below this one that has a CMakeLists.txt.
function(zeppole_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# zeppole_test_program(NAME LIBRARIES...): a GoogleTest program of every source in this folder.
function(zeppole_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Tests spend their time in the product, so optimising them would only slow the build.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE zeppole_headers GTest::gmock_main ${ARGN})
endfunction()
