#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace troupe::simulation {

/// The source of every choice: SplitMix64, because the standard distributions differ between
/// libraries. Roll at most once among a call's arguments, whose order differs between compilers.
class dice {
 public:
  explicit dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    auto mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  std::size_t below(std::size_t bound) { return bits() % bound; }

  /// Never for 0.
  bool one_in(std::size_t odds) { return odds != 0 && below(odds) == 0; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace troupe::simulation
