// The machine IR as text. %N is a per-lane value, $N a uniform one, and l, s and m are locations.
#include <fmt/format.h>

#include "backend/ir/kernel.h"

namespace zeppole::ir {
namespace {

std::string print(const Kernel& kernel, const Operand& operand) {
  std::string text = operand.negate ? "-" : "";
  if (operand.abs) text += "(abs)";
  switch (operand.kind) {
    case Kind::None: return "_";
    case Kind::Value: text += kernel.isVarying(operand) ? '%' : '$'; break;
    case Kind::Immediate: return fmt::format("{:#x}:{}", operand.id, info(operand.type).name);
    case Kind::LocalId: text += "id"; break;
    case Kind::Slot: text += 'l'; break;
    case Kind::Scalar: text += 's'; break;
    case Kind::Memory: text += 'm'; break;
    case Kind::WideSlot: text += "wl"; break;
    case Kind::WideScalar: text += "ws"; break;
  }
  text += std::to_string(operand.id);
  if (operand.byte != 0) text += fmt::format(".{}", operand.byte);
  if (operand.type != Type::UD) text += fmt::format(":{}", info(operand.type).name);
  return text;
}

std::string print(const Kernel& kernel, std::span<const Operand> operands) {
  std::string text;
  for (const Operand& operand : operands) {
    text += (text.empty() ? " " : ", ") + print(kernel, operand);
  }
  return text;
}

std::string print(const Kernel& kernel, const Inst& inst) {
  constexpr std::string_view kConditions[] = {"", ".eq", ".ne", ".gt", ".ge", ".lt", ".le"};
  constexpr std::string_view kSpaces[] = {"surface", "flat", "local", "private"};
  std::string text = "  ";
  if (!inst.result.isNone()) {
    text += print(kernel, inst.result);
    if (inst.resultCount > 1) text += fmt::format("[{}]", inst.resultCount);
    text += " = ";
  }
  text += info(inst.op).name;
  if (inst.op == Op::Wide) text += fmt::format(".{}", info(inst.inner).name);
  if (inst.op == Op::Logic3) text += fmt::format(".{:02x}", inst.truthTable);
  text += kConditions[static_cast<size_t>(inst.condition)];
  if (inst.op == Op::Math) text += fmt::format(".{}", static_cast<int>(inst.math));
  if (inst.saturate) text += ".sat";
  if (inst.flag != kNoFlag) text += fmt::format(".f{}", inst.flag);
  if (info(inst.op).has(kMessage)) {
    const Access& access = inst.access;
    text += fmt::format(".{}", kSpaces[static_cast<size_t>(access.space)]);
    if (access.space == Space::Surface) text += std::to_string(access.surface);
    if (access.bytes != 0) text += fmt::format(".b{}", access.bytes);
    if (access.offset != 0) text += fmt::format("{:+}", access.offset);
  }
  return text + print(kernel, inst.sources()) + '\n';
}

}  // namespace

std::string print(const Kernel& kernel) {
  std::string text = fmt::format("kernel {}\n", kernel.name);
  for (BlockId id = 0; id < kernel.blocks.size(); ++id) {
    const Block& block = kernel.blocks[id];
    text += fmt::format("b{}:{}", id, block.partial ? " partial" : "");
    if (!block.preds.empty()) text += fmt::format(" from b{}", fmt::join(block.preds, ", b"));
    text += '\n';
    for (const Phi& phi : block.phis) {
      text += fmt::format("  {} = phi{}\n", print(kernel, phi.result), print(kernel, phi.sources));
    }
    for (const Inst* inst : block.insts) text += print(kernel, *inst);
    for (const Edge& edge : block.edges) {
      text += fmt::format("  to b{}\n", edge.target);
      for (const Inst& copy : edge.laneCopies) text += "  " + print(kernel, copy);
      for (const Inst& copy : edge.scalarCopies) text += "  " + print(kernel, copy);
    }
  }
  return text;
}

}  // namespace zeppole::ir
