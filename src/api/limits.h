// Limits that the device reports and the entry points enforce.
#pragma once

#include <cstddef>

namespace zeppole::api {

constexpr size_t kMaxImageSide = 16384;
// The chroma plane must start within the first 16384 rows.
constexpr size_t kMaxPlanarHeight = 16128;
constexpr size_t kMaxImage3dSide = 2048;
constexpr size_t kMaxImageLayers = 2048;
constexpr size_t kMaxImageBufferTexels = 1 << 27;
constexpr size_t kMaxImageRowPitch = 1 << 18;

// For images over buffers, in texels.
constexpr size_t kImagePitchAlignment = 4;
constexpr size_t kImageBaseAlignment = 4;

}  // namespace zeppole::api
