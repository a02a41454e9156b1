find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(zeppole-sim main.cpp root.cpp specs.cpp stats.cpp)
# It does next to nothing at run time, and these libraries are slow to optimise.
target_compile_options(zeppole-sim PRIVATE -O0)
target_link_libraries(zeppole-sim PRIVATE zeppole_shared fmt::fmt CLI11::CLI11
                                          nlohmann_json::nlohmann_json)
add_dependencies(zeppole-sim zeppole_sim_preload)
