#pragma once

// Writes and reads plain values, field by field, through CAF's serialisers.

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <variant>

#include <caf/deserializer.hpp>
#include <caf/execution_unit.hpp>
#include <caf/sec.hpp>
#include <caf/serializer.hpp>

#include "actors/caf/caf.hpp"
#include "actors/caf/fields.hpp"
#include "protocol/json/view.hpp"

namespace troupe::actors {

/// As the context of a serialiser, replaces CAF's way of naming actors with numbers of its own.
class actor_directory : public caf::execution_unit {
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
constexpr bool is_native =
    std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || is_a<T, caf::typed_actor>;

template <class T>
constexpr bool is_array = requires {
  std::tuple_size<T>::value;
}
&&requires(T items) {
  items.begin();
};

class writer {
 public:
  explicit writer(caf::serializer& sink) : sink_(sink) {}

  caf::error failure;

  template <class T>
  void put(const T& value) {
    if (failure) return;
    if constexpr (is_a<T, caf::typed_actor>) {
      if (auto* directory = dynamic_cast<actor_directory*>(sink_.context()))
        return put(directory->number_of(caf::actor_cast<caf::strong_actor_ptr>(value)));
    }
    if constexpr (is_native<T>) {
      failure = sink_(const_cast<T&>(value));
    } else if constexpr (std::is_enum_v<T>) {
      put(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (is_a<T, std::chrono::duration>) {
      put(value.count());
    } else if constexpr (std::is_same_v<T, json_text>) {
      put(std::string{value.text()});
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
      if constexpr (!is_array<T>) put(std::uint64_t{value.size()});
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

class reader {
 public:
  explicit reader(caf::deserializer& source) : source_(source) {}

  caf::error failure;

  template <class T>
  T take() {
    T value{};
    if (!failure) fill(value);
    return value;
  }

 private:
  template <class T>
  void fill(T& value) {
    if constexpr (is_a<T, caf::typed_actor>) {
      if (auto* directory = dynamic_cast<actor_directory*>(source_.context())) {
        value = caf::actor_cast<T>(directory->actor_of(take<std::int64_t>()));
        return;
      }
    }
    if constexpr (is_native<T>) {
      failure = source_(value);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(take<std::underlying_type_t<T>>());
    } else if constexpr (is_a<T, std::chrono::duration>) {
      value = T{take<typename T::rep>()};
    } else if constexpr (std::is_same_v<T, json_text>) {
      // Only other members of the runtime send these, and they have checked the text.
      if (auto text = take<std::string>(); !text.empty())
        value = protocol::unchecked_json(std::move(text));
    } else if constexpr (is_a<T, std::optional>) {
      if (take<bool>()) value = take<typename T::value_type>();
    } else if constexpr (is_a<T, std::shared_ptr>) {
      using held = std::remove_const_t<typename T::element_type>;
      if (take<bool>()) value = std::make_shared<held>(take<held>());
    } else if constexpr (std::is_same_v<T, result<void>>) {
      if (!take<bool>()) value = take<error>();
    } else if constexpr (is_a<T, result>) {
      value = take<bool>() ? T{take<std::decay_t<decltype(*value)>>()} : T{take<error>()};
    } else if constexpr (is_a<T, std::variant>) {
      fill_variant(value, take<std::uint8_t>());
    } else if constexpr (is_array<T>) {
      for (auto& item : value) item = take<typename T::value_type>();
    } else if constexpr (is_a<T, std::pair>) {
      value.first = take<typename T::first_type>();
      value.second = take<typename T::second_type>();
    } else if constexpr (requires { value.begin(); }) {
      value.clear();
      for (auto count = take<std::uint64_t>(); count > 0 && !failure; --count) add_item(value);
    } else {
      visit_fields(value, [this](auto&... fields) {
        ((fields = this->take<std::decay_t<decltype(fields)>>()), ...);
      });
    }
  }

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
  value = in.take<T>();
  return in.failure;
}

}  // namespace troupe::actors

/// In namespace `caf`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TROUPE_DEFINE_INSPECT(type)                                  \
  error inspect(serializer& sink, troupe::actors::type& value) {     \
    return troupe::actors::save(sink, value);                        \
  }                                                                  \
  error inspect(deserializer& source, troupe::actors::type& value) { \
    return troupe::actors::load(source, value);                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
