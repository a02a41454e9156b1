pkg_check_modules(libdrm REQUIRED IMPORTED_TARGET libdrm)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(zeppole SHARED ${sources})
target_link_libraries(zeppole PRIVATE zeppole_headers zeppole_shared zeppole_zebin zeppole_drm_headers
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

# The principal rows of the device table that the driver serves, each with its relatives.
set(ZEPPOLE_GPUS bdw skl glk icl tgl dg2 mtl lnl bmg)
set(ZEPPOLE_GPUS ${ZEPPOLE_GPUS} PARENT_SCOPE)

# The copy and fill kernels are compiled now, so that no transfer ever waits for a compiler.
set(transfer_source ${PROJECT_SOURCE_DIR}/kernels/transfer.cl)
set(transfer_prefix ${CMAKE_CURRENT_BINARY_DIR}/transfer-)
foreach(gpu ${ZEPPOLE_GPUS})
  add_custom_command(
    OUTPUT ${transfer_prefix}${gpu}.zebin
    COMMAND ${CMAKE_COMMAND} -E env ZEPPOLE_DEBUG= $<TARGET_FILE:zeppolec> --device ${gpu}
            --options -cl-std=CL3.0 -o ${transfer_prefix}${gpu}.zebin ${transfer_source}
    DEPENDS zeppolec ${transfer_source})
  list(APPEND transfer_zebins ${transfer_prefix}${gpu}.zebin)
  string(APPEND gpu_macros "ZEPPOLE_GPU(${gpu})")
endforeach()
set_source_files_properties(
  core/transfer_kernels.cpp
  PROPERTIES OBJECT_DEPENDS "${transfer_zebins}"
             COMPILE_DEFINITIONS "ZEPPOLE_TRANSFER_PREFIX=\"${transfer_prefix}\";ZEPPOLE_GPUS=${gpu_macros}")

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/zeppole.icd CONTENT "$<TARGET_FILE:zeppole>\n")
