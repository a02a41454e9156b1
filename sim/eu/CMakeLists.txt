file(GLOB sources CONFIGURE_DEPENDS *.cpp ../messages/*.cpp ../timing/*.cpp)
add_library(zeppole_sim_eu STATIC ${sources})
target_link_libraries(zeppole_sim_eu PUBLIC zeppole_headers zeppole_isa zeppole_shared
                                     PRIVATE fmt::fmt xxhash Threads::Threads)
# Registers are bytes read under many types, and only `mad` may fuse its multiply and add.
target_compile_options(zeppole_sim_eu PRIVATE -march=x86-64-v3 -fno-strict-aliasing
                                              -ffp-contract=off -fno-math-errno -Wno-psabi)
