zeppole_test_program(front_test zeppole_test_support fmt::fmt)
target_compile_definitions(front_test PRIVATE ZEPPOLEC="$<TARGET_FILE:zeppolec>")
zeppole_opencl_test(front front_test MODES stateless)
