# The same kernels through each pair of runtime and compiler. A simulator and a driver written
# together can share a mistake; Intel's halves, which run on silicon, are the outside witness.
zeppole_test_program(cells_test zeppole_test_support)
target_compile_definitions(cells_test PRIVATE HERE="${CMAKE_CURRENT_SOURCE_DIR}")

zeppole_opencl_test(cells.intel-runtime.intel-compiler cells_test DRIVER intel-debian)
zeppole_opencl_test(cells.intel-runtime.our-compiler cells_test DRIVER intel-debian
                    ENV CELLS_COMPILER=zeppolec)
zeppole_opencl_test(cells.our-runtime.intel-compiler cells_test DRIVER zeppole
                    ENV CELLS_COMPILER=ocloc)
zeppole_opencl_test(cells.our-runtime.our-compiler cells_test)

zeppole_opencl_test(demo demo)
