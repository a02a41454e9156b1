// Bit fields, and one description of them that runs in both directions.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

namespace zeppole::isa {

using Word = __uint128_t;

// Bits high down to low of a word. They hold a value from its bit `shift` upwards.
// The default has no bits, and so holds only zero: it stands for a field that a generation lacks.
struct Bits {
  uint8_t high = 0;
  uint8_t low = 1;
  uint8_t shift = 0;

  constexpr unsigned width() const { return high + 1 - low; }
  constexpr uint64_t ones() const { return static_cast<uint64_t>((Word{1} << width()) - 1); }
  constexpr Word mask() const { return Word{ones()} << low; }
  constexpr uint64_t get(Word word) const {
    return (static_cast<uint64_t>(word >> low) & ones()) << shift;
  }
  constexpr Word place(uint64_t value) const { return Word{value >> shift & ones()} << low; }
};

// A value whose bits lie in two places.
struct SplitBits : std::array<Bits, 2> {
  constexpr SplitBits() : array{} {}
  constexpr SplitBits(uint8_t high, uint8_t low, uint8_t shift = 0) : array{{{high, low, shift}}} {}
  constexpr SplitBits(Bits first, Bits second) : array{first, second} {}

  constexpr Word mask() const { return front().mask() | back().mask(); }
  constexpr uint64_t get(Word word) const { return front().get(word) | back().get(word); }
  constexpr Word place(uint64_t value) const { return front().place(value) | back().place(value); }
};

// A one-to-one map between small values and their codes.
class Codes {
 public:
  static constexpr uint16_t kNone = 0x100;

  struct Pair {
    template <class T>
    constexpr Pair(T from, uint8_t to) : value(static_cast<uint8_t>(from)), code(to) {}
    uint8_t value;
    uint8_t code;
  };

  constexpr Codes(std::initializer_list<Pair> pairs = {}) {
    codes_.fill(kNone);
    values_.fill(kNone);
    add(pairs);
  }

  constexpr void add(std::initializer_list<Pair> pairs) {
    for (const Pair& pair : pairs) {
      codes_[pair.value] = pair.code;
      values_[pair.code] = pair.value;
    }
  }

  constexpr Codes with(std::initializer_list<Pair> pairs) const {
    Codes more = *this;
    more.add(pairs);
    return more;
  }

  constexpr unsigned code(uint8_t value) const { return codes_[value]; }
  constexpr unsigned value(uint8_t code) const { return values_[code]; }

 private:
  std::array<uint16_t, 256> codes_{};
  std::array<uint16_t, 256> values_{};
};

enum class Direction : uint8_t { Encode, Decode };

// Either writes values into a Word or reads them from it.
template <Direction kDirection>
class BitTransfer {
 public:
  static constexpr bool kDecodes = kDirection == Direction::Decode;

  explicit BitTransfer(Word word = 0) : word_(word) {}

  Word word() const { return word_; }
  // False once a value did not fit its field, or a code was reserved.
  bool ok() const { return ok_; }

  [[gnu::always_inline]] void require(bool condition) { ok_ &= condition; }

  template <size_t kCount, class T>
  [[gnu::always_inline]] void field(const std::array<Bits, kCount>& parts, T& value) {
    uint64_t stored = 0;
#pragma GCC unroll 8
    for (const Bits& part : parts) {
      if constexpr (kDecodes) {
        stored |= part.get(word_);
      } else {
        word_ |= part.place(static_cast<uint64_t>(value));
        stored |= static_cast<uint64_t>(value) & part.ones() << part.shift;
      }
    }
    if constexpr (kDecodes) value = static_cast<T>(stored);
    require(stored == static_cast<uint64_t>(value));
  }

  template <class T>
  [[gnu::always_inline]] void field(Bits bits, T& value) {
    field(std::array{bits}, value);
  }

  template <class Where, class T>
  [[gnu::always_inline]] void coded(const Where& where, T& value, const Codes& codes) {
    unsigned code = codes.code(static_cast<uint8_t>(value));
    field(where, code);
    if constexpr (kDecodes) {
      require(codes.value(code) != Codes::kNone);
      if (ok_) value = static_cast<T>(codes.value(code));
    }
  }

  template <class Where, class T>
  [[gnu::always_inline]] void signedField(const Where& where, unsigned width, T& value) {
    const int64_t sign = int64_t{1} << (width - 1);
    uint64_t stored = value & (2 * sign - 1);
    field(where, stored);
    const int64_t extended = (static_cast<int64_t>(stored) ^ sign) - sign;
    if constexpr (kDecodes) value = static_cast<T>(extended);
    require(value == extended);
  }

  // Writes `value`, or gives what is there.
  template <class Where, class T>
  [[gnu::always_inline]] T exchange(const Where& where, T value) {
    field(where, value);
    return value;
  }

  // Bits that say nothing: written as Intel's assembler does, and ignored when read.
  [[gnu::always_inline]] void filler(Bits bits, unsigned value) {
    if constexpr (!kDecodes) word_ |= bits.place(value);
  }

  // A value that has no bits, since only one is possible.
  template <class T>
  [[gnu::always_inline]] void implied(T& value, std::type_identity_t<T> only) {
    if constexpr (kDecodes) value = only;
    require(value == only);
  }

 private:
  Word word_;
  bool ok_ = true;
};

}  // namespace zeppole::isa
