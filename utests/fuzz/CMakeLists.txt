option(ZEPPOLE_FUZZ "Build zeppole-fuzz, which needs Debian's libclang-rt-22-dev" OFF)
if(NOT ZEPPOLE_FUZZ)
  return()
endif()

# The parsers are compiled again here, so that only they bear the sanitizers.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/backend/zebin/*.cpp)
set(parsers backend/front/options.cpp include/protocol.cpp src/core/binary.cpp src/core/cache.cpp
            src/core/placeholder.cpp src/core/printf.cpp src/core/spirv.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
add_executable(zeppole-fuzz ${sources} ${parsers})

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(zeppole-fuzz PRIVATE -O1 -g ${sanitizers})
target_compile_definitions(zeppole-fuzz PRIVATE _GLIBCXX_ASSERTIONS CL_TARGET_OPENCL_VERSION=300)
target_link_options(zeppole-fuzz PRIVATE ${sanitizers})
target_link_libraries(zeppole-fuzz PRIVATE zeppole_headers fmt::fmt PkgConfig::libelf ${libyaml})
