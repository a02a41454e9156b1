# zeppole_drm_headers: libdrm's headers, and <xe_drm.h>, which Debian 12 has only among the kernel's.
pkg_check_modules(DRM REQUIRED libdrm)

file(GLOB kernel_headers /usr/src/linux-headers-*-common/include/uapi/drm)
list(SORT kernel_headers COMPARE NATURAL ORDER DESCENDING)
find_file(xe_header xe_drm.h PATHS ${kernel_headers} PATH_SUFFIXES drm libdrm NO_CACHE)
if(NOT xe_header)
  message(FATAL_ERROR "xe_drm.h is missing; install linux-headers-6.12.*-common, as ./dev does")
endif()
# Alone in a folder it includes libdrm's drm.h; the one beside it is for the kernel's own use.
configure_file(${xe_header} ${PROJECT_BINARY_DIR}/drm/xe_drm.h COPYONLY)
# libdrm's <i915_drm.h> is older than Meteor Lake. The kernel's marks its pointers for a checker.
cmake_path(REPLACE_FILENAME xe_header i915_drm.h OUTPUT_VARIABLE i915_header)
file(READ ${i915_header} i915_text)
string(REPLACE " __user" "" i915_text "${i915_text}")
string(REPLACE " __packed;" " __attribute__((packed));" i915_text "${i915_text}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/drm/i915_drm.h CONTENT "@i915_text@" @ONLY)

add_library(zeppole_drm_headers INTERFACE)
target_include_directories(zeppole_drm_headers SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/drm
                                                                ${DRM_INCLUDE_DIRS})
