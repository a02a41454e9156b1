// Instruction selection. Each LLVM value becomes a list of dwords, its parts: one for each scalar
// of up to 32 bits in it, and more for each wider one. Whatever of that is never used, such as the
// high half of an index, dies in the machine IR.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/Allocator.h>

#include "backend/front/select/codegen.h"
#include "backend/front/select/integers.h"
#include "backend/front/select/native_integers.h"
#include "backend/front/select/origins.h"
#include "backend/front/select/payload.h"
#include "backend/front/select/program_data.h"

namespace llvm {
class GEPOperator;
}

namespace zeppole::front {

// Fills in the kernel's blocks, and what its Zebin entry says of arguments and resources.
void selectInstructions(llvm::Function& function, const SymbolTable& symbols,
                        const CodegenOptions& options, ir::Kernel& kernel, zebin::Kernel& entry);

class Selector {
 public:
  Selector(const llvm::Function& function, const SymbolTable& symbols,
           const CodegenOptions& options, ir::Kernel& kernel, zebin::Kernel& entry);

  void run(llvm::ArrayRef<llvm::BasicBlock*> order);

 private:
  using Operand = ir::Operand;
  using Parts = llvm::SmallVector<Operand, 8>;
  using PartsRef = llvm::ArrayRef<Operand>;

  // Where a part lies in the value's memory image.
  struct Piece {
    unsigned offset;
    unsigned bits;
  };
  using Pieces = llvm::SmallVector<Piece, 8>;

  // What a pointer means to a message.
  struct Address {
    ir::Access access;
    Int where;
  };

  // selector.cpp: values and control flow
  [[noreturn]] void unsupported(const llvm::Value& value) const;
  void addPieces(llvm::Type* type, unsigned offset, Pieces& pieces) const;
  Pieces piecesOf(llvm::Type* type) const;
  unsigned countParts(llvm::Type* type) const;
  unsigned bitsOf(llvm::Type* type) const;
  PartsRef keep(PartsRef parts);
  PartsRef partsOf(const llvm::Value* value);
  Parts constantParts(const llvm::Constant& constant);
  Int elementOf(const llvm::Value* value, unsigned index = 0);
  static void append(Parts& parts, Int element);
  Parts pack(PartsRef parts, llvm::Type* type);
  Parts unpack(PartsRef dwords, llvm::Type* type);
  void createPhis(const llvm::BasicBlock& block);
  void leave(const llvm::BasicBlock& block);
  Parts select(const llvm::User& user);
  Parts rearrange(const llvm::User& user);

  // select_arithmetic.cpp: each gives one element of the result
  static ir::Condition conditionOf(llvm::CmpInst::Predicate predicate);
  Int arithmetic(const llvm::User& user, unsigned index);
  Int convert(const llvm::User& user, unsigned index);
  Int real(ir::Inst inst, std::initializer_list<Int> operands);
  Int nativeInteger(unsigned opcode, Int x, Int y);
  Int convertReal(ir::Type to, ir::Type from, Int x);
  Operand compareFloats(llvm::CmpInst::Predicate predicate, ir::Type type, Int x, Int y);
  Int extreme(ir::Op minOrMax, ir::Type type, Int x, Int y);
  Int intrinsic(const llvm::CallInst& call, unsigned index);
  ir::Type floatType(const llvm::Value& value) const;
  Operand round(ir::Op op, ir::Type type, Operand x);

  // select_huge.cpp
  Parts extendHuge(const llvm::Value* value, unsigned count, bool isSigned);
  Operand compareHuge(const llvm::ICmpInst& compare);
  Parts huge(const llvm::User& user);

  // select_images.cpp
  uint8_t addSampler(uint32_t name);
  void declareImageOrSampler(const llvm::Argument& argument);
  Parts imageOperation(llvm::StringRef name, const llvm::CallInst& call);

  // select_matrix.cpp
  Parts matrixProduct(llvm::StringRef name, const llvm::CallInst& call);

  // select_arguments.cpp
  Operand atStart(const ir::Inst& inst);
  Operand input(uint32_t offset);
  void declareArgument(const llvm::Argument& argument);
  void declareBuffer(const llvm::Argument& argument);
  void declareStruct(const llvm::Argument& argument);
  Parts readPayload(uint32_t offset, llvm::Type* type);

  // select_memory.cpp
  uint32_t allocatePrivate(uint64_t size, llvm::Align alignment);
  void layOutLocalVariables();
  Parts addressOfVariable(const llvm::GlobalVariable& variable, int64_t offset);
  bool hasSurface(const llvm::Value* pointer) const;
  Operand surfaceOffset(const llvm::Value* pointer);
  void deriveSurfaceOffset(const llvm::Instruction& inst);
  Int offsetOf(const llvm::GEPOperator& gep, unsigned index, unsigned bits);
  Int advance(const llvm::GEPOperator& gep, unsigned index);
  Address addressOf(const llvm::Value* pointer);
  ir::Inst message(ir::Op op, const Address& address, unsigned offset, llvm::Align alignment);
  Parts load(const llvm::LoadInst& inst);
  void store(const Address& address, PartsRef dwords, unsigned size, llvm::Align alignment);
  void store(const llvm::StoreInst& inst);
  Parts atomic(const llvm::Instruction& inst);
  Parts resultsOf(ir::Inst inst, unsigned count);

  // select_calls.cpp
  Parts call(const llvm::CallInst& call);
  void fence(uint32_t flags);
  Operand workItemQuery(llvm::StringRef name, const llvm::CallInst& call);
  Operand subGroupOperation(llvm::StringRef name, const llvm::CallInst& call);

  const llvm::Function& function_;
  const llvm::DataLayout& layout_;
  const SymbolTable& symbols_;
  const CodegenOptions& options_;
  ir::Kernel& kernel_;
  zebin::Kernel& entry_;
  ir::Builder b_;
  Integers ints_;
  Payload payload_;
  Origins origins_;
  llvm::DenseSet<const llvm::Value*> nativeIntegers_ = options_.device.features.int64
                                                           ? chooseNativeIntegers(function_)
                                                           : llvm::DenseSet<const llvm::Value*>();

  llvm::BumpPtrAllocator arena_;
  llvm::DenseMap<const llvm::Value*, PartsRef> parts_;
  llvm::DenseMap<const llvm::BasicBlock*, ir::BlockId> blocks_;
  // A pointer into a buffer that has a surface is also known as an offset in that.
  llvm::DenseMap<const llvm::Value*, Operand> surfaceOffsets_;
  llvm::DenseMap<const llvm::Value*, uint8_t> surfaces_;
  // Pointers into a struct argument that is read where it is, as payload offsets.
  llvm::DenseMap<const llvm::Value*, uint32_t> payloadOffsets_;
  llvm::DenseMap<const llvm::GlobalVariable*, uint32_t> localOffsets_;
  llvm::DenseMap<uint32_t, uint8_t> samplers_;
  // What the registers of each matrix factor hold, and the block that put it there.
  std::array<std::pair<const llvm::Value*, ir::BlockId>, 2> factors_{};
  Operand privateBase_;
  // Added to local and private offsets where the first of them could be taken for null.
  uint32_t bias_;
};

}  // namespace zeppole::front
