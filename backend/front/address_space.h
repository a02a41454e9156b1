#pragma once

namespace zeppole::front {

// As SPIR numbers them.
enum AddressSpace : unsigned { kPrivate, kGlobal, kConstant, kLocal, kGeneric };

}  // namespace zeppole::front
