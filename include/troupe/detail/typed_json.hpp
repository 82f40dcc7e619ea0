#pragma once

// Reads, writes and describes the types of `<troupe/typed_tool.hpp>`. Not API. These templates only
// walk a type: all that concerns JSON is in the library, so that it is compiled once.

#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <troupe/detail/reflection.hpp>
#include <troupe/json_text.hpp>

namespace troupe {
struct field_spec;
}

namespace troupe::detail {

template <class T>
inline constexpr bool never = false;

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Arguments, template <class...> class Template>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T, class... Others>
concept one_of = (std::is_same_v<T, Others> || ...);

template <class T>
concept whole_number = std::is_integral_v<T> && sizeof(T) <= sizeof(std::uint64_t) &&
                       !one_of<T, bool, char, wchar_t, char8_t, char16_t, char32_t>;
template <class T>
concept named_enum = std::is_enum_v<T> && requires {
  T{0};
};
template <class T>
concept string_keyed = std::is_same_v<typename T::key_type, std::string> && requires {
  typename T::mapped_type;
};
template <class T>
concept plain_struct = std::is_class_v<T> && std::is_aggregate_v<T> && !requires {
  std::tuple_size<T>::value;
};

template <class T>
void check_field_type() {
  static_assert(one_of<T, bool, float, double, std::string, json, json_text> || whole_number<T> ||
                    named_enum<T> || is_a<T, std::optional> || is_a<T, std::vector> ||
                    string_keyed<T> || plain_struct<T>,
                "a typed tool cannot use this type; it can use bool, integers, float, double, "
                "std::string, enum class, troupe::json, plain structs, and std::optional, "
                "std::vector or a map with string keys of those");
}

/// A value within a call's arguments, which fit the schema. Where it does not fit its field, the
/// functions throw `std::invalid_argument` with its path.
struct argument {
  json_text value;
  /// Its key or index. At the top, the tool's name.
  std::string_view name;
  const argument* parent = nullptr;

  std::string string() const;
  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  std::uint64_t natural(std::uint64_t max) const;
  double number(double max) const;
  std::size_t enumerator(const enumerator_names& names) const;
  /// Visits the members of an object or the elements of an array.
  void for_each(const std::function<void(const argument&)>& visit) const;
};

template <class T>
T read_value(const argument& from) {
  T made{};
  if constexpr (std::is_same_v<T, bool>) {
    made = from.value.text() == "true";
  } else if constexpr (whole_number<T> && std::is_signed_v<T>) {
    made =
        static_cast<T>(from.integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  } else if constexpr (whole_number<T>) {
    made = static_cast<T>(from.natural(std::numeric_limits<T>::max()));
  } else if constexpr (one_of<T, float, double>) {
    made = static_cast<T>(from.number(std::numeric_limits<T>::max()));
  } else if constexpr (named_enum<T>) {
    made = static_cast<T>(from.enumerator(names_of<T>()));
  } else if constexpr (std::is_same_v<T, std::string>) {
    made = from.string();
  } else if constexpr (std::is_same_v<T, json_text>) {
    made = from.value;
  } else if constexpr (std::is_same_v<T, json>) {
    // The cast puts off the need for the definition of `json`.
    made = static_cast<std::conditional_t<never<T>, T, const json_text&>>(from.value).value();
  } else if constexpr (is_a<T, std::optional>) {
    if (from.value.text() != "null") made.emplace(read_value<typename T::value_type>(from));
  } else if constexpr (is_a<T, std::vector>) {
    from.for_each(
        [&](const argument& item) { made.push_back(read_value<typename T::value_type>(item)); });
  } else if constexpr (string_keyed<T>) {
    from.for_each([&](const argument& member) {
      made.insert_or_assign(std::string{member.name}, read_value<typename T::mapped_type>(member));
    });
  } else if constexpr (plain_struct<T>) {
    from.for_each([&](const argument& member) {
      detail::for_each_field(made, [&]<class Field>(std::string_view name, Field& field) {
        if (name == member.name) field = read_value<Field>(member);
      });
    });
  }
  return made;
}

// Each of these gives JSON text.
std::string write_string(std::string_view content);
std::string write_number(float number);
std::string write_number(double number);
/// Throws `std::invalid_argument` for a value that has no name.
std::string write_enumerator(const enumerator_names& names, std::int64_t value);
/// Each adds to the text of an array or an object.
void append_item(std::string& array, std::string_view item);
void append_member(std::string& object, std::string_view key, std::string_view value);

template <class T>
std::string write_value(const T& value) {
  check_field_type<T>();
  std::string text = is_a<T, std::vector> ? "[]" : "{}";
  if constexpr (std::is_same_v<T, bool>) {
    text = value ? "true" : "false";
  } else if constexpr (whole_number<T>) {
    text = std::to_string(value);
  } else if constexpr (one_of<T, float, double>) {
    text = write_number(value);
  } else if constexpr (named_enum<T>) {
    text = write_enumerator(names_of<T>(), static_cast<std::int64_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    text = write_string(value);
  } else if constexpr (std::is_same_v<T, json_text>) {
    text = value.empty() ? "null" : value.text();
  } else if constexpr (std::is_same_v<T, json>) {
    text = json_text::from(value).text();
  } else if constexpr (is_a<T, std::optional>) {
    text = value ? detail::write_value(*value) : "null";
  } else if constexpr (is_a<T, std::vector>) {
    for (const auto& item : value) append_item(text, write_value<typename T::value_type>(item));
  } else if constexpr (string_keyed<T>) {
    for (const auto& [key, item] : value) append_member(text, key, detail::write_value(item));
  } else if constexpr (plain_struct<T>) {
    detail::for_each_field(value, [&]<class Field>(std::string_view name, const Field& field) {
      if constexpr (is_a<Field, std::optional>)
        if (!field) return;
      append_member(text, name, detail::write_value(field));
    });
  }
  return text;
}

enum class schema_use : std::uint8_t { input, output };

struct field_description {
  std::string_view name;
  std::string schema;
  bool is_optional;
  /// As JSON text: what the field's initialiser gives it, and what `{}` would. They throw for an
  /// enum's value that has no name.
  std::function<std::string()> initial;
  std::function<std::string()> empty;
};

// Each of these gives a JSON Schema as text.
std::string integer_schema(std::int64_t min, std::uint64_t max);
std::string enum_schema(const enumerator_names& names);
std::string nullable_schema(const std::string& schema);
std::string struct_schema(schema_use use, const std::vector<field_description>& fields,
                          const field_spec* specs, std::size_t spec_count);

/// `Outer` are the structs that `T` lies in.
template <class T, class... Outer>
std::string schema_of([[maybe_unused]] schema_use use) {
  check_field_type<T>();
  static_assert(!one_of<T, Outer...>,
                "a typed tool's struct cannot contain itself; use troupe::json for that field");
  if constexpr (std::is_same_v<T, bool>) {
    return R"({"type":"boolean"})";
  } else if constexpr (whole_number<T>) {
    return integer_schema(std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  } else if constexpr (one_of<T, float, double>) {
    return R"({"type":"number"})";
  } else if constexpr (named_enum<T>) {
    return enum_schema(names_of<T>());
  } else if constexpr (std::is_same_v<T, std::string>) {
    return R"({"type":"string"})";
  } else if constexpr (is_a<T, std::optional>) {
    return nullable_schema(schema_of<typename T::value_type, Outer...>(use));
  } else if constexpr (is_a<T, std::vector>) {
    return R"({"type":"array","items":)" + schema_of<typename T::value_type, Outer...>(use) + '}';
  } else if constexpr (string_keyed<T>) {
    return R"({"type":"object","additionalProperties":)" +
           schema_of<typename T::mapped_type, Outer...>(use) + '}';
  } else if constexpr (plain_struct<T> && !one_of<T, Outer...>) {
    const T initial{};
    std::vector<field_description> fields;
    detail::for_each_field(initial, [&]<class Field>(std::string_view name, const Field& field) {
      fields.push_back({name, schema_of<Field, T, Outer...>(use), is_a<Field, std::optional>,
                        [&field] { return detail::write_value(field); },
                        [] { return detail::write_value(Field{}); }});
    });
    if constexpr (requires { T::field_specs; })
      return struct_schema(use, fields, std::data(T::field_specs), std::size(T::field_specs));
    else
      return struct_schema(use, fields, nullptr, 0);
  } else {
    return "{}";
  }
}

}  // namespace troupe::detail
