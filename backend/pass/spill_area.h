// Keeps the promise that a live value which is in no register is in scratch.
#pragma once

#include <vector>

#include "backend/pass/ranges.h"

namespace zeppole::pass {

class SpillArea {
 public:
  SpillArea(ir::Kernel& kernel, const Ranges& ranges)
      : kernel_(kernel), ranges_(ranges), storedAtDefinition_(kernel.values.size()) {}

  // Until finish(), a place is named after its value.
  static ir::Operand placeOf(ir::ValueId id) { return {id, ir::Kind::Memory}; }
  // A place for no value.
  ir::Operand spare() const { return placeOf(kernel_.values.size()); }

  // Whether a value that leaves its register in `block` must be stored there. One store after the
  // definition serves every later spill, and is preferred unless it would run more often.
  bool needsStore(ir::ValueId id, ir::BlockId block);

  // Records that the value is born in `location`, before instruction `index` of its block.
  void noteDefinition(ir::ValueId id, const ir::Operand& location, size_t index) {
    definitions_.push_back({id, location, index});
  }

  // Inserts the stores after definitions, and packs the places. Returns how many there are.
  unsigned finish();

 private:
  struct Definition {
    ir::ValueId id;
    ir::Operand location;
    size_t index;
  };

  void insertStores();

  ir::Kernel& kernel_;
  const Ranges& ranges_;
  std::vector<bool> storedAtDefinition_;
  std::vector<Definition> definitions_;  // in the order of the code
};

}  // namespace zeppole::pass
