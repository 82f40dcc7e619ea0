#pragma once

// Tools that are functions of a plain struct, from which `local_server::add_tool` derives the
// schema:
//
//     struct query {
//       std::string city;
//       int days = 3;
//       std::optional<unit> units;
//       static constexpr troupe::field_spec field_specs[] = {{"city", "Its name in English."}};
//     };
//     server.add_tool({.name = "forecast"}, [](const query& asked) { return forecast{...}; });
//
// The function takes nothing, the struct, or the struct and the `request`. It runs as a `handler`
// does, and returns one of these:
//
// - A struct, which is the structured content and gives the output schema.
// - A `reply` or what converts to one, or any other type that a field can have.
// - A `result` of any of them, whose error is a `reply::failure`.
// - Nothing. If it takes the `request`, it must then `answer` that, at once or later.
//
// A field is a `bool`, a number, a `std::string`, an enum, a `json` or `json_text` for any value,
// another struct, or a `std::optional`, `std::vector` or map with string keys of any of those.
// A struct is an aggregate with no base class and at most 32 fields, and does not contain itself.
// An enum has a fixed underlying type, as `enum class` does, and travels as its enumerators' names.
// Only those with values from 0 to 127 count. Names lose a trailing underscore, as in `class_`.
//
// A call may leave out a field that is a `std::optional`, or whose initialiser gives it another
// value than `{}` would. For a default such as 0, `false` or the first enumerator, set
// `field_spec::required`. A call with an unknown field, or with a number that its field cannot
// hold, is refused with a message that names the field.
//
// `add_tool` throws `std::invalid_argument` if the `tool_spec` has a schema that would be derived,
// or a `field_spec` is wrong.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <troupe/detail/typed_json.hpp>
#include <troupe/local_server.hpp>

namespace troupe {

/// What a field's type does not say. A struct lists these in a static array named `field_specs`.
struct field_spec {
  std::string_view name;
  std::string_view description = {};
  /// More keywords for the field's schema, as a JSON object: `R"({"minimum": 1})"`.
  std::string_view schema = {};
  /// Whether a call must give the field. Default: as its type and initialiser say.
  std::optional<bool> required = {};
};

namespace detail {

struct no_arguments {};

/// Throws if `spec` has one of these schemas already. `output` may be empty.
void set_schemas(tool_spec& spec, std::string input, std::string output);
/// A success with no content.
reply empty_reply();
/// Says if a call that the tool made may have run, and leaves out what is for the operator.
reply failure_reply(const error& failure);
/// An object is structured content. Any other value is only text, which every revision of MCP
/// takes.
reply value_reply(std::string value);

template <class T>
std::string output_schema() {
  if constexpr (is_a<T, result> && !std::is_same_v<T, result<void>>)
    return output_schema<decltype(std::declval<T>().value())>();
  else if constexpr (plain_struct<T> && !std::is_convertible_v<T, reply>)
    return schema_of<T>(schema_use::output);
  else
    return {};
}

template <class T>
reply to_reply(const T& value) {
  if constexpr (std::is_same_v<T, result<void>>)
    return value ? empty_reply() : failure_reply(value.error());
  else if constexpr (is_a<T, result>)
    return value ? detail::to_reply(*value) : failure_reply(value.error());
  else if constexpr (std::is_convertible_v<T, reply>)
    return value;
  else
    return value_reply(detail::write_value(value));
}

template <class Function, class Result, class Arguments = no_arguments, class... Rest>
handler typed_handler(tool_spec& spec, Function function) {
  using arguments = std::remove_cvref_t<Arguments>;
  static_assert(plain_struct<arguments>, "a typed tool's first parameter must be a plain struct");
  static_assert(sizeof...(Rest) <= 1 && (std::is_convertible_v<const request&, Rest> && ...),
                "a typed tool takes its struct and, after that, at most a const troupe::request&");
  set_schemas(spec, schema_of<arguments>(schema_use::input),
              output_schema<std::remove_cvref_t<Result>>());
  return [function = std::move(function)](const request& asked) {
    auto given = read_value<arguments>(argument{asked.raw_arguments(), asked.name()});
    const auto call = [&]() -> Result {
      if constexpr (std::is_same_v<arguments, no_arguments>)
        return function();
      else
        return function(std::forward<Arguments>(given), static_cast<Rest>(asked)...);
    };
    if constexpr (!std::is_void_v<Result>)
      asked.answer(detail::to_reply(call()));
    else if (call(); sizeof...(Rest) == 0)
      asked.answer(empty_reply());
  };
}

template <class Function, class Result, class... Parameters>
handler with_signature(tool_spec& spec, Function function, std::function<Result(Parameters...)>*) {
  static_assert(std::is_invocable_v<const Function&, Parameters...>,
                "a tool may run on several threads at once, so its function cannot be mutable");
  return typed_handler<Function, Result, Parameters...>(spec, std::move(function));
}

}  // namespace detail

template <class Function>
local_server& local_server::add_tool(tool_spec spec, Function function) requires(
    !std::is_convertible_v<Function, handler>) {
  if constexpr (requires { std::function{function}; }) {
    decltype(std::function{function})* const signature = nullptr;
    auto run = detail::with_signature(spec, std::move(function), signature);
    return add_tool(spec, std::move(run));
  } else {
    static_assert(detail::never<Function>,
                  "a typed tool must be a function whose parameters have types other than auto");
    return *this;
  }
}

}  // namespace troupe
