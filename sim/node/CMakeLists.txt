# The kernel driver and the GPU. It is loaded when a process first opens the node.
file(GLOB sources CONFIGURE_DEPENDS *.cpp i915/*.cpp xe/*.cpp)
add_library(zeppole_sim_node SHARED ${sources})
set_target_properties(zeppole_sim_node PROPERTIES OUTPUT_NAME zeppole-sim-node)
target_link_libraries(zeppole_sim_node PRIVATE zeppole_sim_commands zeppole_sim_eu zeppole_drm_headers
                                               Threads::Threads)
target_link_options(zeppole_sim_node PRIVATE LINKER:-z,defs LINKER:--as-needed)

# Every process under zeppole-sim preloads this, so it needs the C library and nothing else.
add_library(zeppole_sim_preload SHARED preload/paths.cpp preload/descriptors.cpp)
set_target_properties(zeppole_sim_preload PROPERTIES OUTPUT_NAME zeppole-sim-preload)
target_compile_options(zeppole_sim_preload PRIVATE -fno-exceptions -U_FORTIFY_SOURCE)
target_link_libraries(zeppole_sim_preload PRIVATE zeppole_headers)
target_link_options(zeppole_sim_preload PRIVATE -nostdlib++ LINKER:-z,defs LINKER:--as-needed)
add_dependencies(zeppole_sim_preload zeppole_sim_node)
