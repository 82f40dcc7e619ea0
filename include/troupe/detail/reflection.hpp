#pragma once

// Finds the fields of an aggregate, and the names of fields and enumerators. Not API.
//
// C++20 has no reflection. But a structured binding reaches every field, and g++ and Clang spell
// out a template's argument in `__PRETTY_FUNCTION__`, also if that is the address of a field.

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace troupe::detail {

inline constexpr std::size_t max_fields = 32;
inline constexpr std::size_t max_enumerators = 128;

struct any_initializer {
  /// Is never called, but Clang wants a definition for a type in an unnamed namespace.
  template <class Field>
  operator Field&() const {
    __builtin_unreachable();
  }
};

template <class Struct, class... Initializers>
constexpr std::size_t count_fields() {
  if constexpr (sizeof...(Initializers) <= max_fields && requires {
                  Struct{Initializers{}..., any_initializer{}};
                })
    return count_fields<Struct, Initializers..., any_initializer>();
  else
    return sizeof...(Initializers);
}

template <std::size_t Count>
using field_count = std::integral_constant<std::size_t, Count>;

constexpr auto visit_fields(auto& /*value*/, auto visit, field_count<0> /*count*/) {
  return visit();
}

// An error in these bindings means that the struct has a base class, a C array or a bit-field.
#define TROUPE_VISIT_FIELDS(count, ...)                                      \
  constexpr auto visit_fields(auto& value, auto visit, field_count<count>) { \
    auto& [__VA_ARGS__] = value;                                             \
    return visit(__VA_ARGS__);                                               \
  }
TROUPE_VISIT_FIELDS(1, a)
TROUPE_VISIT_FIELDS(2, a, b)
TROUPE_VISIT_FIELDS(3, a, b, c)
TROUPE_VISIT_FIELDS(4, a, b, c, d)
TROUPE_VISIT_FIELDS(5, a, b, c, d, e)
TROUPE_VISIT_FIELDS(6, a, b, c, d, e, f)
TROUPE_VISIT_FIELDS(7, a, b, c, d, e, f, g)
TROUPE_VISIT_FIELDS(8, a, b, c, d, e, f, g, h)
TROUPE_VISIT_FIELDS(9, a, b, c, d, e, f, g, h, i)
TROUPE_VISIT_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
TROUPE_VISIT_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
TROUPE_VISIT_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
TROUPE_VISIT_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
TROUPE_VISIT_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
TROUPE_VISIT_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
TROUPE_VISIT_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
TROUPE_VISIT_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
TROUPE_VISIT_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
TROUPE_VISIT_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
TROUPE_VISIT_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
TROUPE_VISIT_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
TROUPE_VISIT_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
TROUPE_VISIT_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
TROUPE_VISIT_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
TROUPE_VISIT_FIELDS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
TROUPE_VISIT_FIELDS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y,
                    z)
TROUPE_VISIT_FIELDS(27, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y,
                    z, A)
TROUPE_VISIT_FIELDS(28, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y,
                    z, A, B)
TROUPE_VISIT_FIELDS(29, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y,
                    z, A, B, C)
TROUPE_VISIT_FIELDS(30, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y,
                    z, A, B, C, D)
TROUPE_VISIT_FIELDS(31, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y,
                    z, A, B, C, D, E)
TROUPE_VISIT_FIELDS(32, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y,
                    z, A, B, C, D, E, F)
#undef TROUPE_VISIT_FIELDS

/// Calls `visit` with all the fields of an aggregate.
template <class Struct, class Visitor>
constexpr auto visit_fields(Struct& value, Visitor visit) {
  constexpr auto count = count_fields<std::remove_const_t<Struct>>();
  static_assert(count <= max_fields, "a typed tool's struct can have at most 32 fields");
  return detail::visit_fields(value, visit, field_count<count>{});
}

/// Gives the fields of `Struct` constant addresses, without constructing one.
template <class Struct>
union unconstructed {
  constexpr unconstructed() {}
  constexpr ~unconstructed() {}
  char nothing{};
  Struct value;
};
template <class Struct>
inline unconstructed<Struct> specimen;

/// Clang 14 takes the address of a field as a template's argument only within a struct.
template <class Field>
struct field_address {
  const Field* address;
};

template <std::size_t Index, class First, class... Rest>
constexpr auto address_at(const First& first, const Rest&... rest) {
  if constexpr (Index == 0)
    return field_address<First>{&first};
  else
    return detail::address_at<Index - 1>(rest...);
}

/// Ends with the name of `Value`, and punctuation.
template <auto Value>
constexpr const char* spelling() {
  return __PRETTY_FUNCTION__;
}

/// The last identifier in a `spelling`, without a trailing underscore. Empty if it is a number.
std::string_view name_in(std::string_view spelling);

template <class Struct, std::size_t... Index>
std::array<std::string_view, sizeof...(Index)> field_names(std::index_sequence<Index...>) {
  return {name_in(spelling<detail::visit_fields(specimen<Struct>.value, [](auto&... fields) {
    return detail::address_at<Index>(fields...);
  })>())...};
}

/// Calls `visit(name, field)` for each field in order.
template <class Struct, class Visitor>
void for_each_field(Struct& value, Visitor visit) {
  detail::visit_fields(value, [&](auto&... fields) {
    static const auto names =
        field_names<std::remove_const_t<Struct>>(std::make_index_sequence<sizeof...(fields)>{});
    [[maybe_unused]] auto name = names.begin();
    (visit(*name++, fields), ...);
  });
}

/// By value. Empty where no enumerator has that value.
using enumerator_names = std::array<std::string_view, max_enumerators>;

template <class Enum>
const enumerator_names& names_of() {
  static const auto names = []<std::size_t... Value>(std::index_sequence<Value...>) {
    constexpr const char* spellings[] = {spelling<static_cast<Enum>(Value)>()...};
    return enumerator_names{name_in(spellings[Value])...};
  }
  (std::make_index_sequence<max_enumerators>{});
  return names;
}

}  // namespace troupe::detail
