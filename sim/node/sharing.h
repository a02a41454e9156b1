// dma-bufs and sync files. They work between any of a process's nodes, but not between processes.
#pragma once

#include "sim/node/file.h"

namespace zeppole::sim {

int makeSyncFile(Process& process, FenceSet fences);
const FenceSet& syncFileFences(const Process& process, int descriptor);

void exportBuffer(File& file, drm_prime_handle& args);
void importBuffer(File& file, drm_prime_handle& args);

}  // namespace zeppole::sim
