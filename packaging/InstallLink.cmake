# Runs at install time, when the prefix is final: links `bindir`/`name` to `home`/bin/`name`.
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
cmake_path(ABSOLUTE_PATH home BASE_DIRECTORY "${prefix}/")
cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${prefix}/")
file(RELATIVE_PATH target "${bindir}" "${home}/bin/${name}")
message(STATUS "Installing: $ENV{DESTDIR}${bindir}/${name}")
file(MAKE_DIRECTORY "$ENV{DESTDIR}${bindir}")
file(CREATE_LINK "${target}" "$ENV{DESTDIR}${bindir}/${name}" SYMBOLIC)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${bindir}/${name}")
