zeppole_test_program(kernel_tests zeppole_test_support)
zeppole_opencl_test(kernels kernel_tests MODES spill sync simd8 simd16 simd32 stateless noopt
                    GPUS bdw skl glk icl dg2 mtl lnl ENV ZEPPOLE_FP64=1)
# Spills meet each generation's errata, and doubles at SIMD32 leave the fewest registers.
foreach(gpu glk mtl lnl)
  zeppole_opencl_test(kernels.on-${gpu} kernel_tests MODES spill simd32 SIMULATOR --gpu ${gpu}
                      ENV ZEPPOLE_FP64=1 ZEPPOLE_TEST_SEEDS=13-42)
endforeach()
