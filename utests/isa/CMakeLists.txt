find_package(rapidcheck REQUIRED)
zeppole_test_program(isa_tests zeppole_isa rapidcheck)
add_test(NAME isa COMMAND isa_tests)
set_property(TEST isa PROPERTY ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")

foreach(file forms.asm kernels.cl)
  add_test(NAME isa.${file} COMMAND ${PROJECT_SOURCE_DIR}/tools/isa-check/check-with-iga
                                    $<TARGET_FILE:isa-check> tgl ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endforeach()
