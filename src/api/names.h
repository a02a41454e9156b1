// The names of OpenCL's numbers, for messages and the timeline.
#pragma once

#include <CL/cl_ext.h>

#include <string_view>

namespace zeppole::api {

const char* errorName(cl_int code);
std::string_view commandName(cl_command_type type);

}  // namespace zeppole::api
