#include "api/serving/definition/offer.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using test::q;

namespace {

std::string faults(const std::string& schema, const std::string& value) {
  return serving::schema{protocol::json_view{q(schema)}}.faults(protocol::json_view{q(value)});
}

std::string rejection(const tool_spec& spec) {
  try {
    local_server{{"s"}}.add_tool(spec, [](const request&) { return ""; });
    return {};
  } catch (const std::invalid_argument& wrong) {
    return wrong.what();
  }
}

}  // namespace

CAF_TEST(a schema tells values that fit from those that do not ) {
  struct row {
    std::string schema, good, bad;
  };
  const std::string long_text = '\'' + std::string(200'000, 'a');
  for (const auto& [schema, good, bad] : std::vector<row>{
           {"{'type':'integer'}", "2.0", "'2'"},
           {"{'type':'number','maximum':1}", "-1e999", "123456789012345678901234567890"},
           {"{'type':'string','format':'date-time'}", "'\\ud800'", "null"},
           {"{'pattern':'^(a|b)+$'}", long_text + '\'', long_text + "c'"},
           {"{'patternProperties':{'^(a|b)+$':{}}}", "{'a':1}", '{' + long_text + "':1}"},
           {"{'properties':{'pattern':{'type':'null'},'id':{}}}", "{'pattern':null}",
            "{'pattern':1}"},
           {"{'$defs':{'n':{'type':'number'}},'$ref':'#/$defs/n','minimum':3}", "3", "2"},
           {"{'$defs':{'n':{'type':'number'}},'items':{'$ref':'#/$defs/n'}}", "[1]", "['1']"},
           {"{'type':'object','properties':{'next':{'$ref':'#'}}}", "{'next':{'next':{}}}",
            "{'next':{'next':1}}"},
           {"{'prefixItems':[{'type':'null'}],'items':{'type':'number'}}", "[null,1]",
            "[null,null]"},
           {"{'prefixItems':[{'type':'null'}],'items':false}", "[null]", "[null,1]"},
           {"{'dependentRequired':{'a':['b']}}", "{'a':1,'b':1}", "{'a':1}"},
           {"{'dependentSchemas':{'a':{'required':['b']}}}", "{'b':1}", "{'a':1}"},
           {"{'additionalProperties':false}", "{}", "{'a':1}"},
           {"{'properties':{'a':false}}", "{}", "{'a':1}"},
           {"{'enum':['1',true]}", "true", "1"},
           {"{'const':1}", "1", "'1'"},
           {"{'minimum':5,'maxLength':1}", "'1'", "4"},
           {"{'multipleOf':2}", "4", "4.5"},
           {"{'multipleOf':0.01}", "19.99", "19.995"},
       }) {
    CAF_CHECK_EQUAL(schema + faults(schema, good), schema);
    CAF_CHECK_NOT_EQUAL(schema + faults(schema, bad), schema);
  }
}

CAF_TEST(a fault names its place) {
  CAF_CHECK_EQUAL(faults("{'properties':{'a':{'items':{'pattern':'^x'}}}}", "{'a':['x','y']}"),
                  "[a][1]: Must match the pattern ^x");
  CAF_CHECK_EQUAL(faults("{'type':['string','null']}", "1"), "Must be of type string or null");
}

CAF_TEST(a wrong definition is refused with its cause) {
  for (const auto& [schema, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{", "not valid JSON"},
           {"{'type':'object','not':{'type':'int'}}", "unknown type"},
           {"{'type':'string'}", "must have"},
           {"{'type':'object','not':{'$ref':'other.json#/a'}}", "does not point into"},
           {"{'type':'object','not':{'$ref':'#/$defs/none'}}", "does not point into"},
           {"{'type':'object','allOf':[{'$ref':'#'}]}", "leads back to itself"},
           {"{'type':'object','propertyNames':{'pattern':'('}}", "pattern ("},
           {"{'type':'object','patternProperties':{'(':{}}}", "pattern ("},
       }) {
    const auto message = rejection({.name = "t", .input_schema = q(schema)});
    CHECK_CONTAINS(message, "\"t\": inputSchema");
    CHECK_CONTAINS(message, cause);
  }
  CHECK_CONTAINS(rejection({}), "needs a name");
}

CAF_TEST(a template gives the variables of the URIs that it matches) {
  struct row {
    std::string pattern, uri, variables;
  };
  for (const auto& [pattern, uri, variables] : std::vector<row>{
           {"a://{id}/data", "a://7/data", "{'id':'7'}"},
           {"a://{id}/data", "a://7/8/data", ""},
           {"a://{id}/data", "a:///data", ""},
           {"a://{id}/data", "a://7/data2", ""},
           {"a://{id}", "a://x%20y%2%zz", "{'id':'x y%2%zz'}"},
           {"a://{+dir}/{file}.txt", "a://x/y/z.1.txt", "{'dir':'x/y','file':'z.1'}"},
           {"{a}-{b}-{c}-{d}!", std::string(50'000, '-'), ""},
       })
    CAF_CHECK_EQUAL(
        std::string{
            protocol::uri_template::parse(pattern)->match(uri).value_or(json_text{}).text()},
        q(variables));
  for (const auto* wrong : {"a://{", "a://{}", "a://{?query}", "a://{x,y}"})
    CAF_CHECK(!protocol::uri_template::parse(wrong));
}
