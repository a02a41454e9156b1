// cl_intel_subgroup_matrix_multiply_accumulate. The hardware operation is named for its factors and
// its rows, like __zep_matrix_i8_u8_4, and sums in 32 bits.
#include "backend/front/builtins/call.h"

namespace zeppole::front {

using namespace llvm;

Value* expandMatrix(const Call& c) {
  auto [factors, depth] = c.name.split("_matrix_mad_k");
  if (depth.empty() || !factors.consume_front("intel_sub_group_") || c.count() != 3) return nullptr;
  Builder& b = c.b;
  const bool isBfloat = c.type()->isIntOrIntVectorTy(16);
  Type* sums = c.type()->getWithNewType(factors.contains("f16") ? b.getFloatTy() : b.getInt32Ty());
  Value* sum =
      callByName(b, ("__zep_matrix_" + factors + "_" + Twine(widthOf(sums))).str(), sums,
                 {b.CreateZExt(c.arg(0), integerLike(sums)), c.arg(1),
                  isBfloat ? convertBfloat16(b, c.arg(2), sums) : b.CreateFPExt(c.arg(2), sums)});
  return isBfloat ? convertBfloat16(b, sum, c.type()) : b.CreateFPTrunc(sum, c.type());
}

}  // namespace zeppole::front
