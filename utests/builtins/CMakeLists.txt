zeppole_test_program(builtins_test zeppole_test_support fmt::fmt mpfr)
zeppole_opencl_test(builtins builtins_test ENV ZEPPOLE_FP64=1)
