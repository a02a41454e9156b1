#pragma once

#include "src/drm/device.h"
#include "src/drm/file.h"

namespace zeppole::drm {

// Completes `properties` from the kernel. Throws if the kernel lacks something that we need.
std::unique_ptr<Device> openI915(File node, Properties properties);

}  // namespace zeppole::drm
