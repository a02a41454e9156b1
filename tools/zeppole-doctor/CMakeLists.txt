add_executable(zeppole-doctor child.cpp gpus.cpp installation.cpp main.cpp report.cpp self_test.cpp
                              steps.cpp)
# It spends its time in the driver, and OpenCL's C++ bindings are slow to optimise.
target_compile_options(zeppole-doctor PRIVATE -O0)
target_compile_definitions(zeppole-doctor PRIVATE ZEPPOLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(zeppole-doctor PRIVATE zeppole_shared fmt::fmt OpenCL)
add_dependencies(zeppole-doctor zeppole)
