find_package(CLI11 REQUIRED)
add_executable(isa-check main.cpp)
target_compile_options(isa-check PRIVATE -O0)
target_link_libraries(isa-check PRIVATE zeppole_isa zeppole_zebin CLI11::CLI11)
