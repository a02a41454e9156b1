// Work-item functions, barriers and fences.
#include "backend/front/builtins/call.h"

namespace zeppole::front {
namespace {

using namespace llvm;

Value* query(Builder& b, StringRef operation, unsigned dimension) {
  return callByName(b, operation, b.getInt32Ty(), {b.getInt32(dimension)});
}

Value* idWithoutOffset(Builder& b, unsigned d) {
  Value* first =
      b.CreateNUWMul(query(b, "__zep_group_id", d), query(b, "__zep_enqueued_local_size", d));
  return b.CreateNUWAdd(first, query(b, "__zep_local_id", d));
}

Value* globalId(Builder& b, unsigned d) {
  // Adding what is the same in all lanes first leaves one addition for each lane.
  Value* first =
      b.CreateNUWMul(query(b, "__zep_group_id", d), query(b, "__zep_enqueued_local_size", d));
  return b.CreateNUWAdd(b.CreateNUWAdd(first, query(b, "__zep_global_offset", d)),
                        query(b, "__zep_local_id", d));
}

struct Query {
  std::string_view name;
  StringRef operation;
  unsigned outside;  // the answer for a dimension that does not exist
};

constexpr Query kQueries[] = {
    {"get_global_id", "", 0},
    {"get_local_id", "__zep_local_id", 0},
    {"get_group_id", "__zep_group_id", 0},
    {"get_global_offset", "__zep_global_offset", 0},
    {"get_local_size", "__zep_local_size", 1},
    {"get_enqueued_local_size", "__zep_enqueued_local_size", 1},
    {"get_num_groups", "__zep_num_groups", 1},
    {"get_global_size", "__zep_global_size", 1},
};

Value* expandQuery(const Call& c, const Query& row) {
  const auto* constant = dyn_cast<ConstantInt>(c.arg(0));
  Value* result = c.b.getInt32(row.outside);
  for (unsigned d = 0; d < 3; ++d) {
    if (constant != nullptr && !constant->equalsInt(d)) continue;
    Value* value = row.operation.empty() ? globalId(c.b, d) : query(c.b, row.operation, d);
    result = constant != nullptr
                 ? value
                 : c.b.CreateSelect(c.b.CreateICmpEQ(c.arg(0), c.b.getInt32(d)), value, result);
  }
  return c.b.CreateZExt(result, c.type());
}

Value* globalLinearId(Builder& b) {
  const auto wide = [&](Value* value) { return b.CreateZExt(value, b.getInt64Ty()); };
  Value* id = wide(idWithoutOffset(b, 2));
  for (const unsigned d : {1, 0}) {
    id = b.CreateNUWAdd(b.CreateNUWMul(id, wide(query(b, "__zep_global_size", d))),
                        wide(idWithoutOffset(b, d)));
  }
  return id;
}

}  // namespace

Value* localLinearId(Builder& b) {
  Value* id = query(b, "__zep_local_id", 2);
  for (const unsigned d : {1, 0}) {
    id = b.CreateNUWAdd(b.CreateNUWMul(id, query(b, "__zep_local_size", d)),
                        query(b, "__zep_local_id", d));
  }
  return id;
}

Value* localLinearSize(Builder& b, StringRef sizes) {
  return b.CreateNUWMul(b.CreateNUWMul(query(b, sizes, 0), query(b, sizes, 1)), query(b, sizes, 2));
}

unsigned reachOf(const Value* scope) {
  constexpr uint64_t kItemGroupOrSubGroup[] = {0, 1, 4};
  const auto* known = dyn_cast<ConstantInt>(scope);
  return known != nullptr && is_contained(kItemGroupOrSubGroup, known->getZExtValue())
             ? 0
             : kBeyondGroup;
}

void emitFence(Builder& b, Value* flags) { callByName(b, "__zep_fence", b.getVoidTy(), {flags}); }

void emitBarrier(Builder& b, Value* flags) {
  emitFence(b, flags);
  callByName(b, "__zep_barrier", b.getVoidTy());
}

Value* expandWorkItem(const Call& c) {
  // Programs in OpenCL C 1.x rely on mem_fence between work-groups.
  const auto flags = [&] {
    return c.b.CreateOr(c.arg(0), c.count() > 1               ? reachOf(c.arg(c.count() - 1))
                                  : c.name.ends_with("fence") ? kBeyondGroup
                                                              : 0);
  };
  if (c.name == "barrier" || c.name == "work_group_barrier") {
    emitBarrier(c.b, flags());
    return c.done();
  }
  // The lanes of a sub-group never part, so its barrier is only a fence.
  if (is_contained<StringRef>({"mem_fence", "read_mem_fence", "write_mem_fence",
                               "atomic_work_item_fence", "sub_group_barrier"},
                              c.name)) {
    emitFence(c.b, flags());
    return c.done();
  }
  if (!c.name.starts_with("get_")) return nullptr;
  const auto* row = std::ranges::find(kQueries, c.signature.name, &Query::name);
  if (row != std::end(kQueries)) return expandQuery(c, *row);
  if (c.name == "get_work_dim") return callByName(c.b, "__zep_work_dim", c.type());
  if (c.name == "get_local_linear_id") return c.b.CreateZExt(localLinearId(c.b), c.type());
  if (c.name == "get_global_linear_id") return globalLinearId(c.b);
  return nullptr;
}

}  // namespace zeppole::front
