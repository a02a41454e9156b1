pkg_check_modules(DRM REQUIRED IMPORTED_TARGET libdrm)
find_package(nlohmann_json REQUIRED)

zeppole_test_program(node_test zeppole_sim_commands zeppole_sim_eu zeppole_isa PkgConfig::DRM
                     nlohmann_json::nlohmann_json)
target_compile_definitions(node_test PRIVATE SIMULATOR="$<TARGET_FILE:zeppole-sim>")
add_dependencies(node_test zeppole-sim)
add_test(NAME node COMMAND zeppole-sim --fatal-warnings -- $<TARGET_FILE:node_test>)
