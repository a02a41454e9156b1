# Static archives start in a third of the time that the shared libraries take. Clang's own CMake
# package would link the shared LLVM, so they are named here.
set(clang_parts CodeGen Frontend Parse Sema Serialization Options Driver Analysis
                AnalysisLifetimeSafety APINotes ASTMatchers Edit AST Lex Basic Support)
list(TRANSFORM clang_parts REPLACE "(.+)" "${ZEPPOLE_LLVM}/lib/libclang\\1.a")
execute_process(
  COMMAND ${ZEPPOLE_LLVM_CONFIG} --link-static --libfiles passes linker bitreader bitwriter option
          coverage frontenddriver windowsdriver plugins
  OUTPUT_VARIABLE llvm_parts OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_parts UNIX_COMMAND "${llvm_parts}")

# The library's packer uses the expanders too.
file(GLOB sources CONFIGURE_DEPENDS builtins/*.cpp)
add_library(zeppole_expand STATIC ${sources})
target_link_libraries(zeppole_expand PUBLIC zeppole_headers zeppole_llvm)

file(GLOB sources CONFIGURE_DEPENDS *.cpp optimize/*.cpp select/*.cpp)
add_library(zeppole_front STATIC ${sources})
target_link_libraries(zeppole_front PUBLIC zeppole_expand zeppole_shared zeppole_zebin $<TARGET_NAME_IF_EXISTS:zeppole_pass>
                $<TARGET_NAME_IF_EXISTS:zeppole_ir> zeppole_isa fmt::fmt
                ${clang_parts} ${llvm_parts} -l:libz.a -l:libzstd.a Threads::Threads)

set(BASE_HEADER ${ZEPPOLE_LLVM}/lib/clang/22/include/opencl-c-base.h)
set(INTEL_HEADER ${PROJECT_SOURCE_DIR}/kernels/intel_functions.h)
set(BUILTINS ${ZEPPOLE_BUILTINS})
foreach(file BASE_HEADER INTEL_HEADER BUILTINS)
  set_property(SOURCE embedded.cpp APPEND PROPERTY COMPILE_DEFINITIONS ZEPPOLE_${file}="${${file}}")
  set_property(SOURCE embedded.cpp APPEND PROPERTY OBJECT_DEPENDS ${${file}})
endforeach()

# These run as programs: the translator may be built on an older LLVM, and neither slows our start.
find_program(ZEPPOLE_SPIRV_VAL spirv-val REQUIRED)
find_program(ZEPPOLE_LLVM_SPIRV NAMES llvm-spirv-22 llvm-spirv-15 REQUIRED)
set_property(SOURCE spirv.cpp PROPERTY COMPILE_DEFINITIONS
             ZEPPOLE_SPIRV_VAL="${ZEPPOLE_SPIRV_VAL}" ZEPPOLE_LLVM_SPIRV="${ZEPPOLE_LLVM_SPIRV}")
add_dependencies(zeppole_front zeppole_builtins)
