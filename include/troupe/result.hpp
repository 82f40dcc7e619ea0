#pragma once

#include <concepts>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <variant>

#include <troupe/error.hpp>

namespace troupe {

namespace detail {

template <class Other, class T>
concept mistakable_for = std::same_as<T, bool> && std::is_scalar_v<Other>;

}  // namespace detail

/// Thrown on taking the value of a failure.
class bad_result : public std::runtime_error {
 public:
  explicit bad_result(troupe::error cause)
      : std::runtime_error(cause.message), cause_(std::move(cause)) {}

  /// The failure that had no value.
  const troupe::error& error() const noexcept { return cause_; }

 private:
  troupe::error cause_;
};

/// Either a value or an `error`. Shaped like `std::expected`.
template <class T>
class result {
 public:
  result() = default;
  result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  result(troupe::error failure) : state_(std::in_place_index<1>, std::move(failure)) {}
  /// Keeps a string such as `"too risky"` from converting to a `result<bool>` that is `true`.
  template <detail::mistakable_for<T> Other>
  result(Other) = delete;

  bool has_value() const noexcept { return state_.index() == 0; }
  explicit operator bool() const noexcept { return has_value(); }

  /// Throws `bad_result` if there is no value.
  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  T value() && { return std::move(checked(*this)); }

  /// These are checked too.
  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(value()); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

  /// The value, or else `fallback`.
  T value_or(T fallback) const { return has_value() ? value() : std::move(fallback); }

  /// Requires that there is no value.
  const troupe::error& error() const { return std::get<1>(state_); }

 private:
  template <class Self>
  static auto& checked(Self& self) {
    if (!self.has_value()) throw bad_result(self.error());
    return std::get<0>(self.state_);
  }

  std::variant<T, troupe::error> state_;
};

/// Success, or an error.
template <>
class result<void> {
 public:
  result() = default;
  result(troupe::error failure) : failure_(std::move(failure)) {}

  bool has_value() const noexcept { return !failure_; }
  explicit operator bool() const noexcept { return has_value(); }

  /// Throws `bad_result` on failure.
  void value() const {
    if (failure_) throw bad_result(*failure_);
  }

  /// Requires a failure.
  const troupe::error& error() const { return failure_.value(); }

 private:
  std::optional<troupe::error> failure_;
};

}  // namespace troupe
