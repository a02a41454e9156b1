pkg_check_modules(libdrm REQUIRED IMPORTED_TARGET libdrm)
zeppole_test_program(api_test zeppole_test_support zeppole_drm_headers PkgConfig::libdrm va va-drm ${CMAKE_DL_LIBS})
# The tests stand between the driver and the simulator by defining ioctl themselves, and do the
# same with the C library's allocator.
target_link_options(api_test PRIVATE LINKER:--export-dynamic)
target_compile_definitions(api_test PRIVATE CL_USE_DEPRECATED_OPENCL_1_2_APIS
                                            DRIVER="$<TARGET_FILE:zeppole>"
                                            COMPILER="$<TARGET_FILE:zeppolec>")
zeppole_opencl_test(api api_test ARGS --gtest_filter=-TwoGpus.*)
zeppole_opencl_test(api.two-gpus api_test SIMULATOR --gpu lnl --gpu tgl ARGS --gtest_filter=TwoGpus.*)
zeppole_opencl_test(api.tile4 api_test SIMULATOR --gpu mtl ARGS --gtest_filter=Formats/*)
# The tests left out here read or count the calls to i915 on Tiger Lake, or take their surfaces from
# Debian's media driver, which makes none on these GPUs.
zeppole_opencl_test(api.small-bar api_test SIMULATOR --gpu dg2,small-bar
                    ARGS --gtest_filter=-TwoGpus.*:Submissions.*:Priorities.*:Formats/*)
zeppole_opencl_test(api.xe api_test SIMULATOR --gpu lnl
                    ARGS --gtest_filter=-TwoGpus.*:Submissions.*:Priorities.*:Formats/*:Allocations.SmallBuffers*)
