pkg_check_modules(DRM REQUIRED IMPORTED_TARGET libdrm)
find_package(nlohmann_json REQUIRED)

zeppole_test_program(node_test zeppole_sim_commands zeppole_sim_eu zeppole_isa zeppole_drm_headers
                     PkgConfig::DRM nlohmann_json::nlohmann_json)
target_compile_definitions(node_test PRIVATE SIMULATOR="$<TARGET_FILE:zeppole-sim>")
add_dependencies(node_test zeppole-sim)
add_test(NAME node COMMAND zeppole-sim --fatal-warnings -- $<TARGET_FILE:node_test>
                           --gtest_filter=-Machine*)
# In the order of `Gpu` in machine.h.
add_test(NAME node-machine
         COMMAND zeppole-sim --fatal-warnings --gpu glk,fused --gpu dg2,small-bar,memory=512 --gpu mtl
                 --gpu ehl --gpu bmg --gpu dg2,kmd=xe,small-bar --gpu tgl,denied --gpu tgl,id=0x1234
                 -- $<TARGET_FILE:node_test> --gtest_filter=Machine*)
