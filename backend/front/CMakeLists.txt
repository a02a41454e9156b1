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

file(GLOB sources CONFIGURE_DEPENDS *.cpp select/*.cpp)
add_library(zeppole_front STATIC ${sources})
target_link_libraries(zeppole_front PUBLIC zeppole_expand zeppole_shared zeppole_zebin $<TARGET_NAME_IF_EXISTS:zeppole_pass>
                $<TARGET_NAME_IF_EXISTS:zeppole_ir> zeppole_isa fmt::fmt
                ${clang_parts} ${llvm_parts} -l:libz.a -l:libzstd.a Threads::Threads)

set(base_header ${ZEPPOLE_LLVM}/lib/clang/22/include/opencl-c-base.h)
set_source_files_properties(embedded.cpp PROPERTIES
  COMPILE_DEFINITIONS "ZEPPOLE_BASE_HEADER=\"${base_header}\";ZEPPOLE_BUILTINS=\"${ZEPPOLE_BUILTINS}\""
  OBJECT_DEPENDS "${base_header};${ZEPPOLE_BUILTINS}")
add_dependencies(zeppole_front zeppole_builtins)
