find_package(rapidcheck REQUIRED)
zeppole_test_program(isa_tests zeppole_isa rapidcheck)
add_test(NAME isa COMMAND isa_tests)
set_property(TEST isa PROPERTY ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")

# The GPUs that Debian's ocloc and iga64 know.
foreach(gpu skl icl tgl dg2)
  add_test(NAME isa.${gpu}
           COMMAND ${PROJECT_SOURCE_DIR}/tools/isa-check/check-with-iga $<TARGET_FILE:isa-check>
                   ${gpu} forms_${gpu}.asm kernels.cl
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST isa.${gpu} PROPERTY PASS_REGULAR_EXPRESSION " 0 failed, 0 not compiled")
endforeach()
