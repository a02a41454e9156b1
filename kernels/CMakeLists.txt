# LLVM as the builtin library's packer and the compiler both use it.
find_program(ZEPPOLE_LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${ZEPPOLE_LLVM_CONFIG} --prefix OUTPUT_VARIABLE prefix
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(ZEPPOLE_LLVM ${prefix} CACHE INTERNAL "Where Clang and LLVM are installed")
add_library(zeppole_llvm INTERFACE)
target_include_directories(zeppole_llvm SYSTEM INTERFACE ${ZEPPOLE_LLVM}/include)
target_link_directories(zeppole_llvm INTERFACE ${ZEPPOLE_LLVM}/lib)

add_executable(zeppole-pack-builtins pack.cpp)
set_target_properties(zeppole-pack-builtins PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
target_compile_options(zeppole-pack-builtins PRIVATE -O0)
target_link_libraries(zeppole-pack-builtins PRIVATE zeppole_expand LLVM)

file(GLOB sources CONFIGURE_DEPENDS builtins/*.cl)
file(GLOB headers CONFIGURE_DEPENDS builtins/*.h builtins/*.inc)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND ${ZEPPOLE_LLVM}/bin/clang -target spir64 -cl-std=CL3.0 -O2 -Wall -Werror
            -Xclang -cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue
            -ffp-contract=off -fno-builtin -fno-jump-tables
            -Xclang -disable-llvm-passes -emit-llvm -c ${source} -o ${name}.bc
    DEPENDS ${source} ${headers}
    VERBATIM)
  list(APPEND bitcode ${name}.bc)
endforeach()

find_file(ZEPPOLE_LIBCLC nvptx64--.bc PATHS /usr/lib/clc REQUIRED)
set(ZEPPOLE_BUILTINS ${CMAKE_CURRENT_BINARY_DIR}/builtins.bin CACHE INTERNAL "The packed library")
add_custom_command(
  OUTPUT ${ZEPPOLE_BUILTINS}
  COMMAND zeppole-pack-builtins ${ZEPPOLE_BUILTINS} ${ZEPPOLE_LIBCLC} ${bitcode}
  DEPENDS zeppole-pack-builtins ${ZEPPOLE_LIBCLC} ${bitcode}
  VERBATIM)
add_custom_target(zeppole_builtins DEPENDS ${ZEPPOLE_BUILTINS})
