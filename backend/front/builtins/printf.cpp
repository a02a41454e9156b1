// printf writes records in the format of Intel's runtime, so that either runtime can print them.
// The buffer's first dword is the offset of its free space. A record is the format's address, and
// for each argument a type, a count if it is a vector, and at least a dword for each element.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

#include "backend/front/builtins/call.h"

namespace zeppole::front {
namespace {

using namespace llvm;

constexpr uint32_t kBufferBytes = 4 << 20;

enum DataType : uint32_t {
  kChar = 1,
  kShort,
  kInt,
  kFloat,
  kString,
  kLong,
  kPointer,
  kDouble,
  kCharVector,
  kShortVector,
  kIntVector,
  kLongVector,
  kFloatVector,
  kDoubleVector,
};

// The letter that ends each conversion.
std::string conversionsOf(StringRef format) {
  std::string letters;
  while (format.contains('%')) {
    format = format.split('%').second.ltrim("-+ #0123456789.vhl");
    if (!format.starts_with("%")) letters += format.take_front();
    format = format.substr(1);
  }
  return letters;
}

DataType typeOf(const Type* type) {
  const bool vector = type->isVectorTy();
  const unsigned sizeClass = Log2_32(type->getScalarSizeInBits() / 8);
  if (type->isFPOrFPVectorTy()) {
    return sizeClass == 3 ? (vector ? kDoubleVector : kDouble) : (vector ? kFloatVector : kFloat);
  }
  return vector ? static_cast<DataType>(kCharVector + sizeClass) : sizeClass == 3 ? kLong : kInt;
}

void appendArgument(Builder& b, Value* value, bool isString, SmallVectorImpl<Value*>& record) {
  if (value->getType()->isPointerTy()) {
    record.append(
        {b.getInt32(isString ? kString : kPointer), b.CreatePtrToInt(value, b.getInt64Ty())});
    return;
  }
  // A float prints the same without its promotion to an emulated double.
  if (auto* promotion = dyn_cast<FPExtInst>(value)) value = promotion->getOperand(0);
  Type* type = value->getType();
  record.push_back(b.getInt32(typeOf(type)));
  if (type->isVectorTy()) record.push_back(b.getInt32(widthOf(type)));
  if (type->getScalarSizeInBits() < 32) {
    value = type->isFPOrFPVectorTy() ? b.CreateFPExt(value, type->getWithNewType(b.getFloatTy()))
                                     : b.CreateSExt(value, type->getWithNewBitWidth(32));
  }
  record.push_back(value);
}

uint32_t bytesOf(const Value* value) { return value->getType()->getPrimitiveSizeInBits() / 8; }

}  // namespace

Value* expandPrintf(Builder& b, CallInst& call) {
  StringRef format;
  const bool known = getConstantStringInfo(call.getArgOperand(0), format);
  const std::string letters = conversionsOf(format);
  SmallVector<Value*, 16> record{b.CreatePtrToInt(call.getArgOperand(0), b.getInt64Ty())};
  for (unsigned i = 1; i < call.arg_size(); ++i) {
    Value* value = call.getArgOperand(i);
    const bool isString = value->getType() == b.getPtrTy(kConstant) &&
                          (!known || (i <= letters.size() && letters[i - 1] == 's'));
    appendArgument(b, value, isString, record);
  }
  uint32_t size = 0;
  for (const Value* value : record) size += bytesOf(value);

  Value* buffer = callByName(b, "__zep_printf_buffer", b.getPtrTy(kGlobal));
  Value* offset = b.CreateAtomicRMW(AtomicRMWInst::Add, buffer, b.getInt32(size), Align(4),
                                    AtomicOrdering::Monotonic);
  Value* start = b.CreatePtrAdd(buffer, b.CreateZExt(offset, b.getInt64Ty()));
  Value* fits = b.CreateICmpULE(offset, b.getInt32(kBufferBytes - size));
  emitIf(b, fits, [&] {
    uint32_t at = 0;
    for (Value* value : record) {
      b.CreateAlignedStore(value, b.CreatePtrAdd(start, b.getInt64(at)), Align(4));
      at += bytesOf(value);
    }
  });
  // A null format ends the output where a record did not fit.
  emitIf(b, b.CreateAnd(b.CreateNot(fits), b.CreateICmpULE(offset, b.getInt32(kBufferBytes - 8))),
         [&] { b.CreateAlignedStore(b.getInt64(0), start, Align(4)); });
  return b.CreateSExt(b.CreateNot(fits), call.getType());
}

}  // namespace zeppole::front
