#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include "tests/support/test.hpp"

namespace troupe::test {

using std::string;
using strings = std::vector<string>;

/// Whether these are the struct's first fields, in this order, as `{a, b, c}` relies on.
template <class Struct, class... Types>
bool begins_with(Types Struct::*... fields) {
  // A `scope` has no default, so there may be no object to look at.
  alignas(Struct) std::byte storage[sizeof(Struct)]{};
  const auto* const object = reinterpret_cast<const Struct*>(storage);
  std::size_t end = 0;
  const auto comes_next = [&]<class Type>(const Type* field) {
    const auto offset =
        static_cast<std::size_t>(reinterpret_cast<const std::byte*>(field) - storage);
    const bool follows = offset >= end && offset - end < alignof(Type);
    end = offset + sizeof(Type);
    return follows;
  };
  return requires(const Types&... values) {
    Struct{values...};
  }
  &&(comes_next(&(object->*fields)) && ...);
}

template <class... Values>
bool count_from_zero(Values... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}

}  // namespace troupe::test

/// Checks that a struct begins with these fields, each given as `F(name, type)`.
#define FIELDS(type, ...)                                   \
  {                                                         \
    using S = troupe::type;                                 \
    CAF_CHECK(::troupe::test::begins_with<S>(__VA_ARGS__)); \
  }
#define F(name, ...) std::type_identity_t<__VA_ARGS__ S::*>(&S::name)
