// Layouts of the commands and state that a compute dispatch uses, from Gen8 to Xe2. The sources are
// the Tiger Lake PRM (volumes 2a and 2d), Mesa's genxml and compute-runtime's generated headers.
#pragma once

#include "zeppole/commands/compute.h"
#include "zeppole/commands/media.h"
#include "zeppole/commands/pipeline.h"
#include "zeppole/commands/slm.h"
#include "zeppole/commands/streamer.h"
#include "zeppole/commands/surface.h"
