zeppole_test_program(eu_tests zeppole_sim_eu)
add_test(NAME eu COMMAND eu_tests)
