pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
# libyaml parses .ze_info seven times as fast as yaml-cpp, and linked statically it costs the
# driver no load time. Debian's static libelf cannot go into a shared library.
find_library(libyaml libyaml.a REQUIRED)
zeppole_library(zeppole_zebin PkgConfig::libelf ${libyaml})
target_link_options(zeppole_zebin INTERFACE LINKER:--exclude-libs,libyaml.a)
