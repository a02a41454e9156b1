// Images and samplers. The builtin library names one by the index of its kernel argument.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/PatternMatch.h>

#include "backend/front/error.h"
#include "backend/front/lower.h"
#include "backend/front/select/selector.h"

namespace zeppole::front {

using namespace llvm;
using ir::Op;
using zebin::ImageType;

namespace {

// A message's descriptor has four bits for the index.
constexpr unsigned kMostSamplers = 16;
// Marks a sampler that is given by its CLK_ bits.
constexpr uint32_t kInlineSampler = 0x10000;

StringRef describe(const Argument& argument, StringRef what) {
  const MDNode* list = argument.getParent()->getMetadata(what);
  return cast<MDString>(list->getOperand(argument.getArgNo()))->getString();
}

ImageType imageTypeNamed(StringRef name) {
  return StringSwitch<ImageType>(name)
      .Case("image1d_buffer_t", ImageType::Buffer)
      .Case("image1d_t", ImageType::Image1d)
      .Case("image1d_array_t", ImageType::Image1dArray)
      .Case("image2d_t", ImageType::Image2d)
      .Case("image2d_array_t", ImageType::Image2dArray)
      .Case("image2d_depth_t", ImageType::Image2dDepth)
      .Case("image2d_array_depth_t", ImageType::Image2dArrayDepth)
      .Case("image3d_t", ImageType::Image3d)
      .Default(ImageType::None);
}

}  // namespace

uint8_t Selector::addSampler(uint32_t name) {
  const auto [entry, isNew] = samplers_.try_emplace(name, samplers_.size());
  const uint8_t index = entry->second;
  if (index == kMostSamplers) {
    throw BuildError("kernel '" + kernel_.name + "' uses more than 16 samplers");
  }
  if (isNew && (name & kInlineSampler) != 0) {
    // SamplerAddressing counts as the CLK_ADDRESS_ values do, in steps of two.
    entry_.inlineSamplers.push_back(
        {index, static_cast<zebin::SamplerAddressing>(std::min(name >> 1 & 7, 4U)),
         (name & 0x20) != 0 ? zebin::SamplerFilter::Linear : zebin::SamplerFilter::Nearest,
         (name & 1) != 0});
  }
  return index;
}

void Selector::declareImageOrSampler(const Argument& argument) {
  zebin::PayloadArgument entry{.type = zebin::ArgType::ByPointer,
                               .argIndex = static_cast<int32_t>(argument.getArgNo()),
                               .addressMode = zebin::AddressMode::Stateful,
                               .addressSpace = zebin::AddressSpace::Sampler,
                               .access = zebin::Access::ReadWrite};
  const StringRef type = describe(argument, "kernel_arg_base_type");
  if (type == "sampler_t") {
    entry.samplerIndex = addSampler(argument.getArgNo());
    entry_.payload.push_back(entry);
    return;
  }
  entry.addressSpace = zebin::AddressSpace::Image;
  entry.imageType = imageTypeNamed(type);
  entry.access = StringSwitch<zebin::Access>(describe(argument, "kernel_arg_access_qual"))
                     .Case("write_only", zebin::Access::WriteOnly)
                     .Case("read_write", zebin::Access::ReadWrite)
                     .Default(zebin::Access::ReadOnly);
  if (entry.imageType == ImageType::None || !payload_.hasFreeSurface()) unsupported(argument);
  surfaces_[&argument] = payload_.bind(entry);
}

Selector::Parts Selector::imageOperation(StringRef name, const CallInst& call) {
  const auto constant = [&](unsigned position) {
    const auto* number = dyn_cast<ConstantInt>(call.getArgOperand(position));
    if (number == nullptr) unsupported(call);
    return static_cast<uint32_t>(number->getZExtValue());
  };
  if (name == "info") {
    return {input(payload_.place({.type = static_cast<zebin::ArgType>(constant(1)),
                                  .size = 4,
                                  .argIndex = static_cast<int32_t>(constant(0))}))};
  }

  if (name.consume_front("block_")) {
    const bool reads = name.starts_with("read");
    ir::Inst inst(reads ? Op::BlockRead : Op::BlockWrite, ir::Type::UD, {});
    inst.access.surface = surfaces_.lookup(function_.getArg(constant(0)));
    inst.access.bytes = constant(3);
    inst.access.half = constant(4);
    // All lanes must give the same place.
    const Operand firstLane = ir::immediate(inst.access.half == 2 ? kHalfThread : 0);
    for (const unsigned position : {1, 2}) {
      inst.addSource(b_.emit(Op::Shuffle, ir::Type::UD,
                             {elementOf(call.getArgOperand(position)).low, firstLane}));
    }
    if (reads) return resultsOf(inst, countParts(call.getType()));
    for (const Operand& row : partsOf(call.getArgOperand(5))) inst.addSource(row);
    b_.append(inst);
    return {};
  }

  const bool samples = name == "sample";
  ir::Inst inst(name == "write" ? Op::ImageWrite
                : samples       ? Op::Sample
                                : Op::Fetch,
                ir::Type::UD, {});
  inst.access.surface = surfaces_.lookup(function_.getArg(constant(0)));
  inst.access.invariant = samples || name == "load";
  if (samples) inst.access.sampler = addSampler(constant(1));
  const unsigned first = samples ? 2 : 1;
  unsigned coordinates = 3;
  // The sampler takes a missing coordinate as zero.
  const auto isNeedless = [&](const Value* coordinate) {
    return llvm::isa<UndefValue>(coordinate) ||
           (inst.access.invariant && PatternMatch::match(coordinate, PatternMatch::m_Zero()));
  };
  while (coordinates > 1 && isNeedless(call.getArgOperand(first + coordinates - 1))) --coordinates;
  // Gen8's sampler needs a level of detail: first to sample, and after u to fetch.
  const bool needsLevel = options_.device.isa == IsaFamily::Gen8 && inst.op != Op::ImageWrite;
  for (unsigned i = 0; i < coordinates; ++i) {
    if (needsLevel && i == (samples ? 0 : 1)) inst.addSource(ir::kFalse);
    inst.addSource(elementOf(call.getArgOperand(first + i)).low);
  }
  entry_.env.hasSample |= samples;
  if (inst.op != Op::ImageWrite) return resultsOf(inst, 4);
  for (const Operand& channel : partsOf(call.getArgOperand(4))) inst.addSource(channel);
  b_.append(inst);
  return {};
}

}  // namespace zeppole::front
