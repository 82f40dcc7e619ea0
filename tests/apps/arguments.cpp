#include "apps/troupe/schema/arguments.hpp"

#include <array>

#include "apps/troupe/output/tools.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::cli;

namespace {

/// The arguments that would be sent, or the error's code and message.
std::string sent(const std::string& schema, const std::vector<std::string>& words,
                 const std::optional<std::string>& object = {}) {
  const auto written = read_arguments(object, words);
  const auto typed =
      written ? type_arguments(*written, input_schema{*json_text::parse(schema)}) : written.error();
  if (typed) return std::string{typed->text()};
  return std::string{to_string(typed.error().code)} + ": " + typed.error().message;
}

/// The same for one argument `x` with that schema.
std::string typed(const std::string& schema, const std::string& value) {
  return sent(R"({"properties":{"x":)" + schema + R"(},"$defs":{"id":{"type":"string"},
    "a/b":{"type":"integer"},"loop":{"anyOf":[{"$ref":"#/$defs/loop"},{"$ref":"#/$defs/loop"}]}}})",
              {"x=" + value});
}

std::string signature_of(const std::string& schema) {
  return signature({.own_name = "t", .input_schema = *json_text::parse(schema)}, {});
}

}  // namespace

CAF_TEST(values_take_the_type_that_the_schema_asks_for) {
  const std::vector<std::array<std::string, 3>> cases{
      {R"({"type":"string"})", "012", R"("012")"},
      {R"({"type":"string"})", "12", R"("12")"},
      {R"({"type":"string"})", "true", R"("true")"},
      {R"({"type":"string"})", "", R"("")"},
      {R"({"type":"string"})", "a=\"b\"\n", R"("a=\"b\"\n")"},
      {R"({"type":"integer"})", "-12", "-12"},
      {R"({"type":"integer"})", "1e3", "1e3"},
      {R"({"type":"integer"})", "123456789012345678901234567890", "123456789012345678901234567890"},
      {R"({"type":"number"})", "1.50", "1.50"},
      {R"({"type":"boolean"})", "false", "false"},
      {R"({"type":"array"})", "[1,2.0]", "[1,2.0]"},
      {R"({"type":"object"})", R"({"b":1,"a":2})", R"({"b":1,"a":2})"},
      {R"({"type":["string","integer"]})", "12", "12"},
      {R"({"type":["string","integer"]})", "012", R"("012")"},
      {R"({"type":["string","null"]})", "12", R"("12")"},
      {R"({"type":"integer","nullable":true})", "null", "null"},
      {R"({"anyOf":[{"type":"null"},{"type":"string"}]})", "7", R"("7")"},
      {R"({"oneOf":[{"const":"1"},{"type":"boolean"}]})", "1", R"("1")"},
      {R"({"enum":["1",2]})", "1", R"("1")"},
      {R"({"enum":["1",2]})", "2", "2"},
      {R"({"$ref":"#/$defs/id"})", "7", R"("7")"},
      {R"({"allOf":[{"title":"x"},{"$ref":"#/$defs/id"}]})", "7", R"("7")"},
      {R"({"$ref":"#/$defs/loop"})", "7", "7"},
      {"{}", "7", "7"},
      {"true", "seven", R"("seven")"},
  };
  for (const auto& [schema, value, expected] : cases)
    CAF_CHECK_EQUAL(typed(schema, value), R"({"x":)" + expected + '}');
}

CAF_TEST(a_value_that_does_not_fit_names_its_argument) {
  const std::vector<std::array<std::string, 2>> cases{
      {R"({"type":"integer"})", "1.5"},   {R"({"type":"integer"})", "012"},
      {R"({"type":"number"})", "1 2"},    {R"({"type":"number"})", ""},
      {R"({"type":"boolean"})", "yes"},   {R"({"type":"array"})", "[1,"},
      {R"({"type":"object"})", "[]"},     {R"({"enum":["a","b"]})", "c"},
      {R"({"$ref":"#/$defs/a~1b"})", "x"}};
  for (const auto& [schema, value] : cases)
    CHECK_CONTAINS(typed(schema, value), R"(usage: argument "x" takes )");
  CHECK_CONTAINS(typed(R"({"enum":["north","south"]})", "nort"), R"(did you mean "north")");
}

CAF_TEST(args_keep_their_spelling_and_order) {
  const std::string object = R"({"z":1.10,"a":100000000000000000000001})";
  CAF_CHECK_EQUAL(sent("{}", {}, object), object);
  CAF_CHECK_EQUAL(sent("{}", {"n=1", "z=2"}, object),
                  R"({"z":2,"a":100000000000000000000001,"n":1})");
  CAF_CHECK_EQUAL(sent("{}", {}), "{}");
}

CAF_TEST(malformed_arguments_are_usage_errors) {
  CHECK_CONTAINS(sent("{}", {}, "[1]"), "usage: --args takes a JSON object");
  CHECK_CONTAINS(sent("{}", {}, "{"), "usage: --args");
  CHECK_CONTAINS(sent("{}", {"word"}), "key=value");
  CHECK_CONTAINS(sent("{}", {"=1"}), "key=value");
  CHECK_CONTAINS(sent("{}", {"a=1", "a=2"}), "given twice");
  CHECK_CONTAINS(sent("{}", {"a=\xff"}), "not UTF-8");
}

CAF_TEST(an_at_sign_reads_a_file_and_two_are_one) {
  const test::temp_dir dir;
  const auto file = "@" + dir.write("value", "12\n").string();
  CAF_CHECK_EQUAL(typed(R"({"type":"string"})", file), R"({"x":"12\n"})");
  CAF_CHECK_EQUAL(typed("{}", file), R"({"x":"12\n"})");
  CAF_CHECK_EQUAL(typed(R"({"type":"integer"})", file), R"({"x":12})");
  CAF_CHECK_EQUAL(typed("{}", "@@me"), R"({"x":"@me"})");
  CAF_CHECK_EQUAL(sent("{}", {}, "@" + dir.write("args", R"({"a":1})").string()), R"({"a":1})");
  CHECK_CONTAINS(typed("{}", file + ".gone"), R"(usage: argument "x": cannot read)");
  CHECK_CONTAINS(typed("{}", "@" + dir.path().string()), "Is a directory");
  CHECK_CONTAINS(typed("{}", "@/dev/zero"), "limit: ");
}

CAF_TEST(an_unlisted_name_passes_unless_it_is_a_slip_or_forbidden) {
  const std::string open = R"({"properties":{"path":{"type":"string"}})";
  CHECK_CONTAINS(sent(open + '}', {"pth=1"}), R"(unknown argument "pth"; did you mean "path"?)");
  CAF_CHECK_EQUAL(sent(open + '}', {"colour=1"}), R"({"colour":1})");
  CAF_CHECK_EQUAL(sent(open + '}', {"path=1", "path2=1"}), R"({"path":"1","path2":1})");
  CHECK_CONTAINS(sent(open + R"(,"additionalProperties":false})", {"colour=1"}), "unknown");
  CAF_CHECK_EQUAL(sent(open + R"(,"additionalProperties":{"type":"string"}})", {"pth=1"}),
                  R"({"pth":"1"})");
}

CAF_TEST(a_required_argument_must_be_given_unless_args_takes_over) {
  const std::string schema = R"({"properties":{"a":{},"b":{"default":1}},"required":["a","b"]})";
  CHECK_CONTAINS(sent(schema, {"b=1"}), R"(argument "a" is missing)");
  CAF_CHECK_EQUAL(sent(schema, {"a=1"}), R"({"a":1})");
  CAF_CHECK_EQUAL(sent(schema, {}, "{}"), "{}");
}

CAF_TEST(properties_are_found_behind_references_and_alternatives) {
  CAF_CHECK_EQUAL(
      sent(R"({"$ref":"#/$defs/a","$defs":{"a":{"properties":{"x":{"type":"string"}}}}})", {"x=1"}),
      R"({"x":"1"})");
  const std::string either = R"({"oneOf":[
    {"properties":{"kind":{"const":"a"},"x":{"type":"string"}},"required":["x"]},
    {"properties":{"kind":{"const":"b"}}}]})";
  CAF_CHECK_EQUAL(sent(either, {"kind=b"}), R"({"kind":"b"})");
  CAF_CHECK_EQUAL(sent(either, {"x=1"}), R"({"x":"1"})");
}

CAF_TEST(a_signature_is_compact_and_escaped) {
  CAF_CHECK_EQUAL(signature_of(R"({"required":["p"],"properties":{"p":{"type":"string"},
    "n":{"type":"array","items":{"type":["integer","null"]}},"e":{"enum":["a",1]},"\u001b":{}}})"),
                  R"(t(p: string, n?: (integer|null)[], e?: "a"|1, \x1b?: any))");
  CAF_CHECK_EQUAL(signature_of(R"({"properties":{"e":{"enum":[1,2,3,4,5,6,7,8]}}})"),
                  "t(e?: 1|2|3|4|5|6|...)");
  CAF_CHECK_EQUAL(signature_of(R"({"$ref":"#"})"), "t()");
}
