zeppole_test_program(kernel_tests zeppole_test_support)
zeppole_opencl_test(kernels kernel_tests MODES spill sync simd8 simd16 simd32 stateless noopt
                    GPUS bdw skl glk icl dg2 mtl lnl ENV ZEPPOLE_FP64=1)
