// Takes one flush or workaround out of the batches that Zeppole submits to i915. The simulator must
// notice.
#include <algorithm>
#include <map>

#include "utests/api/batch_commands.h"
#include "utests/api/ioctl_hook.h"
#include "utests/mutants/mutant.h"
#include "utests/support/opencl.h"

namespace zeppole::test {
namespace {

using Command = std::span<uint32_t>;
using Mutation = std::function<void(Command)>;
using cmd::PipeControl;

template <class Layout>
Mutation dropping() {
  return [](Command command) {
    if (cmd::opcodeOf(command[0]) == Layout::kOpcode) std::ranges::fill(command, 0);
  };
}

template <class Layout>
Mutation changing(void (*change)(Layout&)) {
  return [=](Command command) {
    if (cmd::opcodeOf(command[0]) != Layout::kOpcode) return;
    auto layout = cmd::unpack<Layout>(command.data());
    change(layout);
    std::ranges::copy(cmd::pack(layout), command.begin());
  };
}

const std::map<std::string_view, Mutation> kMutations = {
    {"stalls", dropping<PipeControl>()},
    {"flushes", changing<PipeControl>([](PipeControl& control) {
       control.dcFlush = control.hdcFlush = control.untypedFlush = false;
     })},
    {"invalidations",
     changing<PipeControl>([](PipeControl& control) { control.textureInvalidate = false; })},
    {"3d-mode", changing<cmd::PipelineSelect>(
                    [](cmd::PipelineSelect& select) { select.pipeline = cmd::Pipeline::Gpgpu; })},
    {"registers", dropping<cmd::LoadRegisterImm>()},
};

}  // namespace

// Each launch samples what the one before it wrote.
void runMutant(std::string_view name) {
  const Kernel kernel = makeKernel(build(R"(
    kernel void mirror(write_only image1d_t to, read_only image1d_t from) {
      local int4 copy[64];
      copy[get_local_id(0)] = read_imagei(from, (int)get_global_id(0));
      barrier(CLK_LOCAL_MEM_FENCE);
      write_imagei(to, get_global_id(0), copy[63 - get_local_id(0)]);
    })"));
  const size_t items = 64;
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE1D, items};
  Memory images[] = {create(clCreateImage, gpu().context, 0, &format, &shape, nullptr),
                     create(clCreateImage, gpu().context, 0, &format, &shape, nullptr)};
  const IoctlHook hook([&mutation = kMutations.at(name)](unsigned long request, void* argument) {
    if (request == DRM_IOCTL_I915_GEM_EXECBUFFER2) {
      std::ranges::for_each(commandsOf(*static_cast<drm_i915_gem_execbuffer2*>(argument)),
                            mutation);
    }
    return 0;
  });
  for (int launch = 0; launch < 3; ++launch) {
    for (const int side : {0, 1}) {
      check(clSetKernelArg(kernel, side, sizeof(cl_mem),
                           static_cast<void*>(images[(launch + side) % 2].address())));
    }
    check(clEnqueueNDRangeKernel(gpu().queue, kernel, 1, nullptr, &items, &items, 0, nullptr,
                                 nullptr));
  }
  check(clFinish(gpu().queue));
}

}  // namespace zeppole::test
