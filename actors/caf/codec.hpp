#pragma once

// Writes and reads plain values, field by field, through CAF's serialisers.

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include <caf/execution_unit.hpp>
#include <caf/sec.hpp>

#include "actors/caf/caf.hpp"
#include "actors/caf/fields.hpp"

namespace troupe::actors {

/// As the context of a serialiser, replaces CAF's way of naming actors with numbers of its own.
class actor_id_map : public caf::execution_unit {
 public:
  using execution_unit::execution_unit;
  virtual std::int64_t number_of(const caf::strong_actor_ptr& actor) = 0;
  virtual caf::strong_actor_ptr actor_of(std::int64_t number) = 0;
};

namespace codec {

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_a<Template<Args...>, Template> = true;

template <class T>
constexpr bool is_array = false;
template <class Item, std::size_t Size>
inline constexpr bool is_array<std::array<Item, Size>> = true;

/// The type as which a number, a `bool` or an enumerator is written.
template <class T>
using wire_number =
    std::conditional_t<std::is_floating_point_v<T>, double,
                       std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint64_t>>;

/// Writes values to a serialiser. After the first failure it writes nothing more.
class writer {
 public:
  explicit writer(caf::serializer& sink) : sink_(sink) {}

  caf::error failure;

  void put(std::uint8_t value);
  void put(std::uint64_t value);
  void put(double value);
  void put(const std::string& value);
  void put(const json_text& value);
  void put(const caf::strong_actor_ptr& value);

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      put(static_cast<wire_number<T>>(value));
    } else if constexpr (is_a<T, caf::typed_actor>) {
      put(caf::actor_cast<caf::strong_actor_ptr>(value));
    } else if constexpr (is_a<T, std::weak_ptr>) {
      // What it points to stays in this process.
    } else if constexpr (is_a<T, std::chrono::duration>) {
      put(value.count());
    } else if constexpr (is_a<T, std::optional> || is_a<T, std::shared_ptr>) {
      put(static_cast<bool>(value));
      if (value) put(*value);
    } else if constexpr (is_a<T, result>) {
      put(value.has_value());
      if (!value) return put(value.error());
      if constexpr (!std::is_same_v<T, result<void>>) put(*value);
    } else if constexpr (is_a<T, std::variant>) {
      put(static_cast<std::uint8_t>(value.index()));
      std::visit([this](const auto& held) { put(held); }, value);
    } else if constexpr (requires { value.begin(); }) {
      if constexpr (!is_array<T>) put(value.size());
      for (const auto& item : value) put(item);
    } else if constexpr (is_a<T, std::pair>) {
      put(value.first);
      put(value.second);
    } else {
      visit_fields(value, [this](const auto&... fields) { (this->put(fields), ...); });
    }
  }

 private:
  caf::serializer& sink_;
};

/// Reads what `writer` wrote. After the first failure, every value is zero or empty.
class reader {
 public:
  explicit reader(caf::deserializer& source) : source_(source) {}

  caf::error failure;

  template <class T>
  T take() {
    T value{};
    fill(value);
    return value;
  }

  /// Replaces `value`, whatever it held.
  void fill(std::uint8_t& value);
  void fill(std::uint64_t& value);
  void fill(double& value);
  void fill(std::string& value);
  void fill(json_text& value);
  void fill(caf::strong_actor_ptr& value);

  template <class T>
  void fill(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(take<wire_number<T>>());
    } else if constexpr (is_a<T, caf::typed_actor>) {
      value = caf::actor_cast<T>(take<caf::strong_actor_ptr>());
    } else if constexpr (is_a<T, std::chrono::duration>) {
      value = T{take<typename T::rep>()};
    } else if constexpr (is_a<T, std::weak_ptr>) {
      value.reset();
    } else if constexpr (is_a<T, std::optional>) {
      value.reset();
      if (take<bool>()) fill(value.emplace(typename T::value_type{}));
    } else if constexpr (is_a<T, std::shared_ptr>) {
      using held = std::remove_const_t<typename T::element_type>;
      value = take<bool>() ? std::make_shared<held>(take<held>()) : nullptr;
    } else if constexpr (std::is_same_v<T, result<void>>) {
      value = take<bool>() ? T{} : T{take<error>()};
    } else if constexpr (is_a<T, result>) {
      value = take<bool>() ? T{take<std::decay_t<decltype(*value)>>()} : T{take<error>()};
    } else if constexpr (is_a<T, std::variant>) {
      fill_variant(value, take<std::uint8_t>());
    } else if constexpr (is_array<T>) {
      for (auto& item : value) fill(item);
    } else if constexpr (is_a<T, std::pair>) {
      fill(value.first);
      fill(value.second);
    } else if constexpr (requires { value.begin(); }) {
      value.clear();
      for (auto count = take<std::uint64_t>(); count > 0 && !failure; --count) add_item(value);
    } else {
      visit_fields(value, [this](auto&... fields) { (this->fill(fields), ...); });
    }
  }

 private:
  template <class... Alternatives>
  void fill_variant(std::variant<Alternatives...>& value, std::size_t index) {
    std::size_t position = 0;
    if (!((position++ == index && (value = take<Alternatives>(), true)) || ...))
      failure = caf::sec::invalid_argument;
  }

  template <class Container>
  void add_item(Container& items) {
    if constexpr (is_a<Container, std::map>) {
      auto key = take<typename Container::key_type>();
      items.emplace(std::move(key), take<typename Container::mapped_type>());
    } else {
      items.insert(items.end(), take<typename Container::value_type>());
    }
  }

  caf::deserializer& source_;
};

}  // namespace codec

template <class T>
caf::error save(caf::serializer& sink, const T& value) {
  codec::writer out{sink};
  out.put(value);
  return out.failure;
}

template <class T>
caf::error load(caf::deserializer& source, T& value) {
  codec::reader in{source};
  in.fill(value);
  return in.failure;
}

}  // namespace troupe::actors
