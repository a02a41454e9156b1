zeppole_library(zeppole_test_support OpenCL zeppole_shared)
target_compile_definitions(zeppole_test_support PUBLIC CL_TARGET_OPENCL_VERSION=300)
target_compile_definitions(zeppole_test_support PRIVATE BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                                                        TOOLS="${PROJECT_SOURCE_DIR}/tools")
