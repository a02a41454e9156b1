zeppole_test_program(builtins_test zeppole_test_support fmt::fmt mpfr)
zeppole_opencl_test(builtins builtins_test ENV ZEPPOLE_FP64=1)
# What is lowered differently elsewhere: native doubles, division, sub-groups and matrices.
zeppole_opencl_test(builtins.lowering builtins_test GPUS skl dg2 lnl ENV ZEPPOLE_FP64=1
                    ARGS --gtest_filter=*Division*:*Limit/x_*:*Limit/sqrt*:*SubGroups*:Collectives*:Matrices*)
