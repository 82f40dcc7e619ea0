#pragma once

#include <cstddef>
#include <type_traits>

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>

namespace troupe::actors {

namespace detail {

struct any_field {
  template <class T>
  operator T&() const;
};

template <class T, class... Fields>
constexpr std::size_t count_fields() {
  if constexpr (requires { T{Fields{}..., any_field{}}; })
    return count_fields<T, Fields..., any_field>();
  else
    return sizeof...(Fields);
}

template <std::size_t Count>
using field_count = std::integral_constant<std::size_t, Count>;

template <class T, class Visitor>
auto visit_fields(T& /*value*/, Visitor visit, field_count<0> /*count*/) {
  return visit();
}

#define TROUPE_VISIT_FIELDS(z, count, unused)                      \
  template <class T, class Visitor>                                \
  auto visit_fields(T& value, Visitor visit, field_count<count>) { \
    auto& [BOOST_PP_ENUM_PARAMS_Z(z, count, field)] = value;       \
    return visit(BOOST_PP_ENUM_PARAMS_Z(z, count, field));         \
  }
BOOST_PP_REPEAT_FROM_TO(1, 49, TROUPE_VISIT_FIELDS, unused)
#undef TROUPE_VISIT_FIELDS

}  // namespace detail

/// Calls `visit` with every field of an aggregate. None can be forgotten: a wrong count does not
/// compile.
template <class T, class Visitor>
auto visit_fields(T& value, Visitor visit) {
  constexpr auto count = detail::count_fields<std::remove_const_t<T>>();
  return detail::visit_fields(value, visit, detail::field_count<count>{});
}

}  // namespace troupe::actors
