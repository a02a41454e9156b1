#include "backend/front/kernel_info.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "backend/front/builtins/emit.h"
#include "backend/front/prepare.h"

namespace zeppole::front {
namespace {

using namespace llvm;

zebin::Size3 sizeOf(const MDNode* node) {
  return {numberAt(node, 0), numberAt(node, 1), numberAt(node, 2)};
}

std::string typeHint(const MDNode& hint) {
  const Type* type = cast<ValueAsMetadata>(hint.getOperand(0))->getType();
  const unsigned sizeClass = Log2_32(type->getScalarSizeInBits() / 8);
  std::string name = type->isFPOrFPVectorTy()
                         ? std::array{"", "half", "float", "double"}.at(sizeClass)
                         : std::array{"char", "short", "int", "long"}.at(sizeClass);
  if (type->isIntOrIntVectorTy() && numberAt(&hint, 1) == 0) name.insert(0, "u");
  return type->isVectorTy() ? name + std::to_string(widthOf(type)) : name;
}

zebin::ArgInfo describeArgument(const Argument& argument) {
  const Function& function = *argument.getParent();
  const auto text = [&](StringRef kind) {
    return cast<MDString>(function.getMetadata(kind)->getOperand(argument.getArgNo()))->getString();
  };
  constexpr zebin::AddressSpace kSpaces[] = {zebin::AddressSpace::None, zebin::AddressSpace::Global,
                                             zebin::AddressSpace::Constant,
                                             zebin::AddressSpace::Local};
  const uint32_t space =
      numberAt(function.getMetadata("kernel_arg_addr_space"), argument.getArgNo());
  Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  return {.name = text("kernel_arg_name").str(),
          .typeName = text("kernel_arg_type").str(),
          .size = static_cast<uint32_t>(function.getDataLayout().getTypeAllocSize(type)),
          .typeQualifiers = text("kernel_arg_type_qual").str(),
          .addressSpace = kSpaces[space <= kLocal ? space : kPrivate],
          .access = StringSwitch<zebin::Access>(text("kernel_arg_access_qual"))
                        .Case("read_only", zebin::Access::ReadOnly)
                        .Case("write_only", zebin::Access::WriteOnly)
                        .Case("read_write", zebin::Access::ReadWrite)
                        .Default(zebin::Access::None)};
}

}  // namespace

void describeKernel(const Function& function, const Device& device, zebin::Kernel& kernel) {
  for (const Argument& argument : function.args())
    kernel.args.push_back(describeArgument(argument));
  // Two threads on fused EUs share one instruction pointer.
  kernel.env.disableEuFusion |= device.features.fusedEus && function.hasFnAttribute(kMaySpin);
  zebin::Attributes& attributes = kernel.attributes;
  attributes.requiredWorkGroupSize = sizeOf(function.getMetadata("reqd_work_group_size"));
  attributes.workGroupSizeHint = sizeOf(function.getMetadata("work_group_size_hint"));
  if (!function.hasFnAttribute(kAssumedSubGroupSize)) {
    attributes.requiredSubGroupSize =
        numberAt(function.getMetadata("intel_reqd_sub_group_size"), 0);
  }
  if (const MDNode* hint = function.getMetadata("vec_type_hint")) {
    attributes.vecTypeHint = typeHint(*hint);
  }
}

}  // namespace zeppole::front
