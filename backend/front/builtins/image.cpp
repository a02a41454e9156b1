// Image functions. Images and samplers become numbers here, which resolveHandles makes constants.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backend/front/builtins/call.h"
#include "backend/front/builtins/expand.h"
#include "backend/front/error.h"
#include "backend/zebin/program.h"

namespace zeppole::front {
namespace {

using namespace llvm;
using zebin::ArgType;

constexpr StringRef kHandlePrefix = "__zep_handle.";
constexpr StringRef kPointerPrefix = "__zep_handle_as_pointer.";
// A sampler's number is its argument's index, or this bit and its CLK_ flags.
constexpr uint32_t kInlineSampler = 0x10000;
constexpr uint32_t kNormalized = 0x1;
constexpr uint32_t kAddressingMask = 0xe;
constexpr uint32_t kClampToBorder = 0x4;
constexpr uint32_t kLinear = 0x20;

// kernels/builtins/image.cl repeats these.
static_assert(ArgType::ImageWidth == ArgType{19} && ArgType::ImageArraySize == ArgType{22} &&
              ArgType::SamplerNormalized == ArgType{28} &&
              ArgType::SamplerSnapWorkaround == ArgType{29});

Value* info(const Call& c, ArgType what) {
  return callByName(c.b, "__zep_image_info", c.b.getInt32Ty(),
                    {handle(c, 0), c.b.getInt32(static_cast<uint32_t>(what))});
}

struct Shape {
  explicit Shape(StringRef type)
      : dimensions(type.contains("3d")   ? 3
                   : type.contains("2d") ? 2
                                         : 1),
        isArray(type.contains("array")),
        isWritable(type.ends_with("_rw")) {}
  unsigned dimensions;
  bool isArray;
  bool isWritable;
};

// The layer of an array follows the other coordinates, as it does in the messages.
void appendCoordinates(const Call& c, Value* given, const Shape& shape,
                       SmallVectorImpl<Value*>& to) {
  for (unsigned i = 0; i < 3; ++i) {
    if (i >= shape.dimensions + shape.isArray) {
      to.push_back(UndefValue::get(given->getType()->getScalarType()));
    } else {
      to.push_back(given->getType()->isVectorTy() ? c.b.CreateExtractElement(given, i) : given);
    }
  }
}

Value* read(const Call& c, const Shape& shape) {
  Builder& b = c.b;
  const bool sampled = c.count() == 3;
  Value* coordinates = c.arg(c.count() - 1);
  SmallVector<Value*, 8> operands{handle(c, 0)};
  if (sampled) operands.push_back(handle(c, 1));
  appendCoordinates(c, coordinates, shape, operands);
  StringRef name = shape.isWritable ? "__zep_image_read" : "__zep_image_load";
  const bool integers = c.type()->isIntOrIntVectorTy();
  if (sampled) {
    operands.append(
        {b.getInt32(shape.dimensions), b.getInt32(shape.isArray), b.getInt32(integers)});
    name = coordinates->getType()->isIntOrIntVectorTy() ? "__sample_at_texel" : "__sample_at_point";
  }
  Value* texel = callByName(b, name, FixedVectorType::get(b.getInt32Ty(), 4), operands);
  if (integers) return texel;
  texel = b.CreateBitCast(texel, FixedVectorType::get(b.getFloatTy(), 4));
  if (!sampled) {
    // A sample flushes denormals, and both ways of reading must agree.
    Value* size = b.CreateUnaryIntrinsic(Intrinsic::fabs, texel);
    Value* zero = Constant::getNullValue(texel->getType());
    texel = b.CreateSelect(b.CreateFCmpOLT(size, ConstantFP::get(texel->getType(), 0x1p-126)),
                           b.CreateCopySign(zero, texel), texel);
  }
  if (!c.type()->isVectorTy()) texel = b.CreateExtractElement(texel, uint64_t{0});
  return b.CreateFPTrunc(texel, c.type());
}

Value* write(const Call& c, const Shape& shape) {
  Builder& b = c.b;
  SmallVector<Value*, 5> operands{handle(c, 0)};
  appendCoordinates(c, c.arg(1), shape, operands);
  Type* dwords = FixedVectorType::get(b.getInt32Ty(), 4);
  Value* texel = splatLike(b, c.arg(2), dwords);
  if (texel->getType()->isFPOrFPVectorTy()) {
    texel = b.CreateFPExt(texel, dwords->getWithNewType(b.getFloatTy()));
  }
  operands.push_back(b.CreateBitCast(texel, dwords));
  callByName(b, "__zep_image_write", b.getVoidTy(), operands);
  return c.done();
}

Value* query(const Call& c, StringRef name, const Shape& shape) {
  if (name == "dim") {
    constexpr ArgType kSizes[] = {ArgType::ImageWidth, ArgType::ImageHeight, ArgType::ImageDepth};
    Value* sizes = Constant::getNullValue(c.type());
    for (unsigned d = 0; d < shape.dimensions; ++d) {
      sizes = c.b.CreateInsertElement(sizes, info(c, kSizes[d]), d);
    }
    return sizes;
  }
  const auto what = StringSwitch<std::optional<ArgType>>(name)
                        .Case("width", ArgType::ImageWidth)
                        .Case("height", ArgType::ImageHeight)
                        .Case("depth", ArgType::ImageDepth)
                        .Case("array_size", ArgType::ImageArraySize)
                        .Case("channel_data_type", ArgType::ImageChannelDataType)
                        .Case("channel_order", ArgType::ImageChannelOrder)
                        .Default(std::nullopt);
  return what ? c.b.CreateZExt(info(c, *what), c.type()) : nullptr;
}

uint32_t resolve(const Value* object) {
  if (const auto* argument = dyn_cast<Argument>(object)) return argument->getArgNo();
  if (const auto* call = dyn_cast<CallInst>(object); call != nullptr && call->arg_size() == 1) {
    if (call->getCalledFunction()->getName().starts_with(kPointerPrefix))
      return resolve(call->getArgOperand(0));
    if (const auto* flags = dyn_cast<ConstantInt>(call->getArgOperand(0))) {
      return kInlineSampler | flags->getZExtValue();
    }
  }
  throw BuildError("an image or a sampler is chosen at run time; each use must name a single one");
}

}  // namespace

Value* handle(const Call& c, unsigned i) {
  return callByName(c.b, (kHandlePrefix + c.signature.scalars[i]).str(), c.b.getInt32Ty(),
                    {c.arg(i)});
}

Value* handleAsPointer(Builder& builder, Value* object, Type* pointer) {
  return callByName(builder, (kPointerPrefix + object->getType()->getTargetExtName()).str(),
                    pointer, {object});
}

Value* expandImage(const Call& call) {
  if (call.count() == 0 || !call.signature.scalars[0].starts_with("ocl_image")) return nullptr;
  const Shape shape(call.signature.scalars[0]);
  StringRef name = call.name;
  if (name.starts_with("read_image") && call.count() <= 3) return read(call, shape);
  if (name.starts_with("write_image") && call.count() == 3) return write(call, shape);

  return name.consume_front("get_image_") ? query(call, name, shape) : nullptr;
}

bool resolveHandles(Function& kernel) {
  SmallVector<CallInst*> handles, makers, queries;
  for (Instruction& inst : instructions(kernel)) {
    auto* call = dyn_cast<CallInst>(&inst);
    if (call == nullptr) continue;
    const StringRef name = call->getCalledFunction()->getName();
    if (name.starts_with(kHandlePrefix)) handles.push_back(call);
    if (name.starts_with("__translate_sampler_initializer") || name.starts_with(kPointerPrefix))
      makers.push_back(call);
    if (name.starts_with("__zep_image_info")) queries.push_back(call);
  }
  const auto replace = [](CallInst& call, uint32_t value) {
    call.replaceAllUsesWith(ConstantInt::get(call.getType(), value));
    call.eraseFromParent();
  };
  for (CallInst* call : handles) replace(*call, resolve(call->getArgOperand(0)));
  for (CallInst* call : makers) {
    call->replaceAllUsesWith(PoisonValue::get(call->getType()));
    call->eraseFromParent();
  }
  if (handles.empty()) return false;
  for (CallInst* call : queries) {
    const uint64_t object = cast<ConstantInt>(call->getArgOperand(0))->getZExtValue();
    if ((object & kInlineSampler) == 0) continue;
    const bool asksNormalized = cast<ConstantInt>(call->getArgOperand(1))
                                    ->equalsInt(static_cast<uint64_t>(ArgType::SamplerNormalized));
    replace(*call, asksNormalized ? object & kNormalized
                                  : (object & (kAddressingMask | kLinear)) == kClampToBorder);
  }
  return true;
}

}  // namespace zeppole::front
