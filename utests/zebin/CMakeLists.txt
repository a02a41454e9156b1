zeppole_test_program(zebin_test zeppole_zebin zeppole_shared zeppole_test_support)
target_compile_definitions(zebin_test PRIVATE HERE="${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME zebin COMMAND zebin_test)
