#include "src/drm/device.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "src/drm/file.h"

namespace zeppole::drm {

void Properties::addSubslice(uint32_t slice, uint32_t enabledEus) {
  if (enabledEus == 0) return;
  const bool first = subslices++ == 0;
  if (first || slice != lastSlice) ++slices;
  lastSlice = slice;
  eus += enabledEus;
  fewestEusInSubslice = first ? enabledEus : std::min(fewestEusInSubslice, enabledEus);
}

uint32_t Device::readAttribute(const std::string& path) const {
  const std::string full = "/sys/class/drm/" + properties_.cardName + "/" + path;
  const File file(::open(full.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 16> text{};
  uint32_t number = 0;
  if (file && ::read(file.get(), text.data(), text.size()) > 0) {
    std::from_chars(text.begin(), text.end(), number);
  }
  return number;
}

}  // namespace zeppole::drm
