// Takes one safeguard out of a kernel that Zeppole compiled, and runs it. The simulator must
// notice.
#include <functional>
#include <map>

#include "backend/isa/encoding.h"
#include "backend/isa/message.h"
#include "backend/zebin/program.h"
#include "utests/mutants/mutant.h"
#include "utests/support/opencl.h"

namespace zeppole::test {
namespace {

using isa::Inst;

constexpr const char* kSource = R"(
    kernel void mirror(global int* data) {
      local int copy[64];
      copy[get_local_id(0)] = 3 * data[get_global_id(0)] + 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_global_id(0)] = copy[63 - get_local_id(0)];
    })";

bool isFence(const Inst& inst) {
  const auto message =
      inst.isSend() ? decodeMessage(deviceRow(), inst.send, inst.execSize) : std::nullopt;
  return message && message->kind == isa::MessageKind::Fence;
}

std::function<void(Inst&)> dropping(bool (*matches)(const Inst&)) {
  return [=](Inst& inst) {
    if (matches(inst)) inst = {.opcode = isa::Opcode::Nop};
  };
}

const std::map<std::string_view, std::function<void(Inst&)>> kMutations = {
    {"distances",
     [](Inst& inst) {
       if (inst.isSend()) inst.swsb = {.mode = inst.swsb.mode, .token = inst.swsb.token};
     }},
    {"tokens",
     [](Inst& inst) {
       if (inst.swsb.mode == isa::TokenMode::WaitDestination) inst.swsb.mode = isa::TokenMode::None;
     }},
    {"fences", dropping(isFence)},
    {"accumulator", dropping([](const Inst& i) { return i.dst.file == isa::File::Accumulator; })},
    {"notification", dropping([](const Inst& i) { return i.dst.file == isa::File::Notification; })},
    {"allwr", dropping([](const Inst& i) {
       return i.sync == isa::SyncFunction::AllWrite && i.src[0].isNull();
     })},
};

// The kernel has no branches, so its instructions may change their sizes. The code before
// `offsetToSkipPerThreadLoad` must keep its own.
void mutate(zebin::Kernel& kernel, const std::function<void(Inst&)>& mutation) {
  const size_t start = kernel.env.offsetToSkipPerThreadLoad;
  std::vector<Inst> insts;
  for (auto rest = std::span(kernel.code).subspan(start); !isa::isPadding(rest);) {
    Inst& inst = insts.emplace_back(isa::decode(deviceRow(), rest).value());
    rest = rest.subspan(encodedSize(inst));
    mutation(inst);
  }
  const std::vector<uint8_t> code = isa::assemble(deviceRow(), insts).code;
  kernel.code.resize(start);
  kernel.code.insert(kernel.code.end(), code.begin(), code.end());
}

}  // namespace

void runMutant(std::string_view name) {
  zebin::Program program = zebin::read(binaryOf(build(kSource)));
  mutate(program.kernels.at(0), kMutations.at(name));
  std::vector<int> data(128);
  run(makeKernel(buildBinary(zebin::write(program))), {{128}, {64}}, data);
}

}  // namespace zeppole::test
