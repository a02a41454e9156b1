add_executable(zeppolec main.cpp command_line.cpp fatal.cpp format.cpp server.cpp)
target_link_libraries(zeppolec PRIVATE zeppole_front)
# A build makes and frees megabytes in small pieces, which is a tenth of its time with glibc's malloc.
target_link_libraries(zeppolec PRIVATE mimalloc)
# Start-up time counts towards an application's first build, and relocations are most of it.
set_target_properties(zeppolec PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(zeppolec PRIVATE -no-pie -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
