add_library(zeppole_interposer MODULE interposer.c)
target_compile_definitions(zeppole_interposer PRIVATE _GNU_SOURCE CL_TARGET_OPENCL_VERSION=300)
set_target_properties(zeppole_interposer PROPERTIES C_VISIBILITY_PRESET default)
# It calls nothing by name, but the loader must be there for dlsym to find.
target_link_libraries(zeppole_interposer PRIVATE OpenCL)
