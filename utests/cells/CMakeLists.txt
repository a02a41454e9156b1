# The same kernels through each pair of runtime and compiler. A simulator and a driver written
# together can share a mistake; Intel's halves, which run on silicon, are the outside witness.
zeppole_test_program(cells_test zeppole_test_support)
target_compile_definitions(cells_test PRIVATE HERE="${CMAKE_CURRENT_SOURCE_DIR}")

# Debian's build of Intel's driver ends at DG2; ./dev conformance cells takes a current one.
set(witnessed skl icl dg2)
zeppole_opencl_test(cells.intel-runtime.intel-compiler cells_test DRIVER intel-debian
                    GPUS ${witnessed})
zeppole_opencl_test(cells.intel-runtime.our-compiler cells_test DRIVER intel-debian
                    GPUS ${witnessed} ENV CELLS_COMPILER=zeppolec)
zeppole_opencl_test(cells.our-runtime.intel-compiler cells_test DRIVER zeppole GPUS ${witnessed}
                    ENV CELLS_COMPILER=ocloc)

# Each GPU, each on xe too where Linux allows it, and the relatives that differ most.
set(gpus ${ZEPPOLE_GPUS})
list(REMOVE_ITEM gpus tgl)
zeppole_opencl_test(
  cells.our-runtime.our-compiler cells_test
  GPUS ${gpus} tgl,kmd=xe dg2,kmd=xe mtl,kmd=xe dg2,small-bar bmg,small-bar skl,fused dg2,fused
       lnl,fused ehl adl-n dg1 arl-h)

zeppole_opencl_test(
  machine.three-gpus cells_test SIMULATOR --gpu skl,fused --gpu tgl,id=0x1234 --gpu bmg
  ENV "CELLS_UNITS={ 15, 160 }" ARGS --gtest_filter=Machine.*)
# So slowed, the launch is modelled at 80 seconds.
zeppole_opencl_test(machine.watchdog cells_test SIMULATOR --gpu glk --fault slowdown=150000
                    ENV CELLS_LONG=1 ARGS --gtest_filter=Machine.*)

zeppole_opencl_test(demo demo)
