# Runs at install time, when the prefix is final: registers the driver in `home` with the ICD loader.
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
cmake_path(ABSOLUTE_PATH home BASE_DIRECTORY "${prefix}/" NORMALIZE)
# The loader reads this one folder, whatever the prefix. A private prefix must not touch it.
set(folder /etc/OpenCL/vendors)
if(NOT prefix MATCHES "^/(usr|opt)(/|$)")
  cmake_path(SET folder NORMALIZE "${prefix}${folder}")
  message(STATUS "Applications will find Zeppole with OCL_ICD_VENDORS=${folder}")
endif()

set(icd "$ENV{DESTDIR}${folder}/zeppole.icd")
message(STATUS "Installing: ${icd}")
file(WRITE "${icd}" "${home}/lib/libzeppole.so\n")
file(CHMOD "${icd}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${folder}/zeppole.icd")
