pkg_check_modules(libdrm REQUIRED IMPORTED_TARGET libdrm)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(zeppole SHARED ${sources})
target_link_libraries(zeppole PRIVATE zeppole_headers zeppole_shared zeppole_zebin
                                      PkgConfig::libdrm Threads::Threads)
target_compile_definitions(
  zeppole
  PRIVATE CL_TARGET_OPENCL_VERSION=300
          CL_USE_DEPRECATED_OPENCL_1_1_APIS
          CL_USE_DEPRECATED_OPENCL_1_2_APIS
          "CL_API_ENTRY=__attribute__((visibility(\"default\")))"
          ZEPPOLE_VERSION="${PROJECT_VERSION}"
          ZEPPOLE_COMPILER_FROM_DRIVER="../bin/zeppolec")
set_target_properties(zeppole PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)

# The driver is loaded into every OpenCL process. A C++ library of its own loads faster than the
# shared one, and cannot clash with the host's. It stays loaded because a thread may outlive
# dlclose, and binds its own cl* names to itself rather than to the ICD loader.
target_link_options(
  zeppole PRIVATE -static-libstdc++ LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map
  LINKER:-Bsymbolic,-z,nodelete,--as-needed)

# The copy and fill kernels are compiled now, so that no transfer ever waits for a compiler.
set(transfer_source ${PROJECT_SOURCE_DIR}/kernels/transfer.cl)
set(transfer_zebin ${CMAKE_CURRENT_BINARY_DIR}/transfer.zebin)
add_custom_command(
  OUTPUT ${transfer_zebin}
  COMMAND ${CMAKE_COMMAND} -E env ZEPPOLE_DEBUG= $<TARGET_FILE:zeppolec> --device tgl
          --options -cl-std=CL3.0 -o ${transfer_zebin} ${transfer_source}
  DEPENDS zeppolec ${transfer_source})
set_source_files_properties(
  core/transfer_kernels.cpp PROPERTIES OBJECT_DEPENDS ${transfer_zebin}
                                       COMPILE_DEFINITIONS ZEPPOLE_TRANSFER_ZEBIN="${transfer_zebin}")

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/zeppole.icd CONTENT "$<TARGET_FILE:zeppole>\n")
