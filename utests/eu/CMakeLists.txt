zeppole_test_program(eu_tests zeppole_sim_eu)
add_test(NAME eu COMMAND eu_tests)

add_test(NAME eu.calibration COMMAND python3 -B -m utests.eu.calibration
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_property(TEST eu.calibration PROPERTY ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
