# With Intel's driver these prove the simulator's sampler and typed messages; with ours, the driver.
zeppole_test_program(images_test zeppole_test_support)
zeppole_opencl_test(images.intel images_test DRIVER intel-debian ARGS --gtest_filter=-Our*)
zeppole_opencl_test(images images_test MODES simd8 spill
                    GPUS bdw skl glk icl dg2 dg2,small-bar mtl lnl bmg)
