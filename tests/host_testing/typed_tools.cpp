#include <map>

#include "tests/host_testing/simulated.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

enum class unit : std::uint8_t { celsius, kelvin = 127, default_ = 5 };

struct position {
  double x;
  float y = 0.1F;
};

struct survey {
  std::string city;
  int days = 3;
  bool verbose = false;
  std::optional<unit> units;
  std::vector<position> stops;
  std::optional<std::map<std::string, std::vector<bool>>> flags;
  json class_ = 1;

  static constexpr field_spec field_specs[] = {{"city", "Its \"name\"."},
                                               {.name = "days", .schema = R"({"maximum": 7})"},
                                               {.name = "verbose", .required = false}};
};

survey same_survey(survey asked) {
  return asked;
}

struct numbers {
  std::optional<std::int8_t> tiny;
  std::optional<int> plain;
  std::optional<std::int64_t> wide;
  std::optional<std::uint64_t> size;
  std::optional<float> real;
  std::optional<std::map<std::string, std::vector<int>>> deep;
};

struct misspelt {
  int days;
  static constexpr field_spec field_specs[] = {{"day", "How many."}};
};

struct badly_bounded {
  int days;
  static constexpr field_spec field_specs[] = {{.name = "days", .schema = "minimum: 1"}};
};

struct typed : simulated {
  template <class Function>
  json serve(Function function) {
    db.add_tool({.name = "tool"}, std::move(function));
    simulation.run();
    return host.main_scope().tools().at(1).definition.value();
  }
};

}  // namespace

CAF_TEST(the_schemas_follow_the_struct) {
  typed test;
  const auto definition = test.serve(same_survey);
  CAF_CHECK_EQUAL(definition.at("inputSchema").dump(), json::parse(R"({"type": "object",
    "properties": {
      "city": {"type": "string", "description": "Its \"name\"."},
      "days": {"type": "integer", "default": 3, "maximum": 7},
      "verbose": {"type": "boolean", "default": false},
      "units": {"type": ["string", "null"], "enum": ["celsius", "default", "kelvin", null]},
      "stops": {"type": "array", "items": {"type": "object",
        "properties": {"x": {"type": "number"}, "y": {"type": "number", "default": 0.1}},
        "required": ["x"], "additionalProperties": false}},
      "flags": {"additionalProperties": {"type": "array", "items": {"type": "boolean"}},
                "type": ["object", "null"]},
      "class": {"default": 1}},
    "required": ["city", "stops"], "additionalProperties": false})")
                                                           .dump());
  CAF_CHECK_EQUAL(definition.at("outputSchema").at("required").dump(),
                  R"(["city","days","verbose","stops","class"])");
}

CAF_TEST(values_arrive_and_return_with_their_defaults) {
  typed test;
  test.serve(same_survey);
  const std::string full =
      R"({"city":"Zoë \"x\"\n","days":7,"verbose":true,"units":"kelvin","stops":[{"x":-1.5,"y":2}],)"
      R"("flags":{"a\"b":[true,false],"c":[]},"class":{"any":[null]}})";
  CAF_CHECK_EQUAL(std::string{test.call("tool", full).get()->structured().text()}, full);
  CAF_CHECK_EQUAL(test.ask("tool", R"({"stops": [ {"x": 1} ], "units": null, "city": ""})"),
                  R"({"city":"","days":3,"verbose":false,"stops":[{"x":1,"y":0.1}],"class":1})");
}

CAF_TEST(wrong_arguments_are_refused_by_name) {
  typed test;
  test.serve(same_survey);
  const auto outcome = test.call("tool", R"({"days":8,"unit":"x","units":"x","stops":[{}]})").get();
  CAF_CHECK(outcome->is_error());
  for (const auto* fault :
       {"[days]: Must be at most 7", "[unit]: Is not allowed", "[units]: Must be one of",
        "[stops][0]: Missing required property 'x'", "property 'city'"})
    CHECK_CONTAINS(outcome->text(), fault);
}

CAF_TEST(a_number_must_fit_its_field_exactly) {
  typed test;
  test.serve([](const numbers& given) { return given; });
  const std::string extremes =
      R"({"tiny":-128,"plain":2147483647,"wide":-9223372036854775808,"size":18446744073709551615})";
  CAF_CHECK_EQUAL(test.ask("tool", extremes), extremes);
  CAF_CHECK_EQUAL(test.ask("tool", R"({"plain":2.0,"wide":1e3,"size":-0})"),
                  R"({"plain":2,"wide":1000,"size":0})");
  for (const auto& [given, fault] : std::map<std::string, std::string>{
           {R"({"tiny":128})", "[tiny]: Must be at most 127"},
           {R"({"plain":2147483648})",
            "[plain]: Must be an integer from -2147483648 to 2147483647"},
           {R"({"plain":1.5})", "[plain]: Must be of type integer"},
           {R"({"plain":1e999})", "[plain]: Must be an integer"},
           {R"({"wide":9223372036854775808})", "[wide]: Must be an integer"},
           {R"({"wide":9007199254740993.0})", "[wide]: Must be written in plain digits"},
           {R"({"size":-1})", "[size]: Must be at least 0"},
           {R"({"size":18446744073709551616})", "[size]: Must be an integer"},
           {R"({"real":1e39})", "[real]: Must be a number"},
           {R"({"deep":{"k":[1,-3e9]}})", "[deep][k][1]: Must be an integer"}})
    CHECK_CONTAINS(test.ask("tool", given), "Invalid arguments for tool:\n" + fault);
}

CAF_TEST(each_kind_of_function_gives_its_answer) {
  struct word {
    std::string text;
  };
  typed test;
  const auto answer_of = [&](auto function, const std::string& arguments = R"({"text":"hi"})") {
    test.serve(function);
    const auto outcome = test.call("tool", arguments).get();
    return (outcome->is_error() ? "error: " : "") + outcome->text();
  };
  CAF_CHECK_EQUAL(answer_of([] {}, "{}"), "");
  CAF_CHECK_EQUAL(answer_of([] { return std::vector{1, 2}; }, "{}"), "[1,2]");
  CAF_CHECK_EQUAL(answer_of([] { return unit::kelvin; }, "{}"), "kelvin");
  CAF_CHECK_EQUAL(
      answer_of([](const word& given, const request& call) { return call.name() + given.text; }),
      "toolhi");
  CAF_CHECK_EQUAL(
      answer_of([](const word& given, const request& call) { call.answer(given.text); }), "hi");
  CAF_CHECK_EQUAL(answer_of([](const word& given) { return result<word>{given}; }),
                  R"({"text":"hi"})");
  CAF_CHECK_EQUAL(answer_of([](const word&) { return result<word>{error{.message = "no"}}; }),
                  "error: no");
  CAF_CHECK_EQUAL(answer_of([](const word&) { return result<void>{}; }), "");
  CAF_CHECK_EQUAL(answer_of([](const word&) {
                    return result<void>{
                        error{errc::connection_lost, "db: exited\nstderr", delivery::may_have_run}};
                  }),
                  "error: db: exited\n[connection_lost: the call may have run. Check its effect "
                  "before you repeat it.]");
  CHECK_CONTAINS(answer_of([](const word&) { return static_cast<unit>(200); }), "the value 200");
  CHECK_CONTAINS(answer_of([](const word&) { return position{HUGE_VAL}; }),
                 "[x]: Must be of type number");
}

CAF_TEST(a_wrong_definition_throws) {
  local_server server{{.name = "server"}};
  const auto fault_of = [&](const tool_spec& spec, auto function) {
    return thrown_by<std::invalid_argument>([&] { server.add_tool(spec, function); });
  };
  CHECK_CONTAINS(fault_of({.name = "tool"}, [](misspelt) {}), "\"day\": field_specs names it");
  CHECK_CONTAINS(fault_of({.name = "tool"}, [](badly_bounded) {}), "\"days\": its schema must be");
  CHECK_CONTAINS(fault_of({.name = "tool", .input_schema = "{}"}, [](position) {}), "is derived");
  CHECK_CONTAINS(fault_of({.name = "tool", .output_schema = "{}"}, same_survey), "is derived");
}
