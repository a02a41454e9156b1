# For the presets `address` and `thread`, which ./dev sanitize runs.
add_library(zeppole_sanitizer_options OBJECT options.c)
target_link_options(zeppole_sanitizer_options INTERFACE LINKER:--wrap=setrlimit)
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_link_libraries(zeppolec PRIVATE zeppole_sanitizer_options)
  target_link_libraries(zeppole-pack-builtins PRIVATE zeppole_sanitizer_options)
endif()
