#include "backend/front/select/program_data.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <cstring>

#include "backend/front/error.h"
#include "backend/front/target_info.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// What a 32-bit offset reaches, with room to spare.
constexpr uint64_t kMostSegmentBytes = uint64_t{1} << 30;

zebin::Data& segmentOf(zebin::Program& program, const GlobalVariable& variable) {
  return variable.getAddressSpace() == kGlobal ? program.globals : program.constants;
}

class Initialiser {
 public:
  Initialiser(const DataLayout& layout, const SymbolTable& symbols, zebin::Data& data)
      : layout_(layout), symbols_(symbols), data_(data) {}

  void write(const Constant* constant, uint64_t offset) {
    if (constant->isNullValue() || isa<UndefValue>(constant)) return;
    Type* type = constant->getType();
    if (const auto* sequence = dyn_cast<ConstantDataSequential>(constant)) {
      const StringRef bytes = sequence->getRawDataValues();
      std::memcpy(&data_.bytes[offset], bytes.data(), bytes.size());
    } else if (auto* record = dyn_cast<StructType>(type)) {
      for (unsigned i = 0; i < record->getNumElements(); ++i) {
        write(constant->getAggregateElement(i),
              offset + layout_.getStructLayout(record)->getElementOffset(i));
      }
    } else if (type->isArrayTy() || type->isVectorTy()) {
      for (unsigned i = 0; const Constant* element = constant->getAggregateElement(i); ++i) {
        write(element, offset + i * layout_.getTypeAllocSize(element->getType()));
      }
    } else if (const auto* integer = dyn_cast<ConstantInt>(constant)) {
      writeBits(integer->getValue(), offset);
    } else if (const auto* real = dyn_cast<ConstantFP>(constant)) {
      writeBits(real->getValue().bitcastToAPInt(), offset);
    } else {
      writeAddress(constant, offset);
    }
  }

 private:
  void writeBits(const APInt& bits, uint64_t offset) {
    StoreIntToMemory(bits, &data_.bytes[offset], divideCeil(bits.getBitWidth(), 8));
  }

  void writeAddress(const Constant* constant, uint64_t offset) {
    if (const auto* cast = dyn_cast<ConstantExpr>(constant); cast != nullptr && cast->isCast()) {
      if (layout_.getTypeSizeInBits(cast->getType()) == 64)
        return write(cast->getOperand(0), offset);
    }
    APInt addend(64, 0);
    const Value* base = constant->getType()->isPointerTy()
                            ? constant->stripAndAccumulateConstantOffsets(layout_, addend, true)
                            : nullptr;
    const auto symbol = symbols_.find(dyn_cast_or_null<GlobalVariable>(base));
    if (symbol == symbols_.end()) throw BuildError("a variable's initialiser is too complex");
    data_.relocations.push_back(
        {offset, zebin::RelocationType::Address64, symbol->second, addend.getSExtValue()});
  }

  const DataLayout& layout_;
  const SymbolTable& symbols_;
  zebin::Data& data_;
};

}  // namespace

SymbolTable layOutData(const Module& module, zebin::Program& program) {
  const DataLayout& layout = module.getDataLayout();
  SymbolTable symbols;
  for (const GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == kLocal) continue;
    zebin::Data& data = segmentOf(program, variable);
    const uint64_t offset = alignTo(data.bytes.size(), layout.getPreferredAlign(&variable));
    const uint64_t size = layout.getTypeAllocSize(variable.getValueType());
    if (size > kMostSegmentBytes - offset) throw BuildError("the program's variables exceed 1 GiB");
    // Loads read whole dwords.
    data.bytes.resize(alignTo(offset + std::max<uint64_t>(size, 1), 4));
    symbols[&variable] = program.symbols.size();
    const auto segment =
        &data == &program.globals ? zebin::Segment::Globals : zebin::Segment::Constants;
    program.symbols.push_back({variable.getName().str(), segment, offset, size});
  }
  for (const GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == kLocal) continue;
    Initialiser(layout, symbols, segmentOf(program, variable))
        .write(variable.getInitializer(), program.symbols[symbols[&variable]].offset);
  }
  return symbols;
}

}  // namespace zeppole::front
