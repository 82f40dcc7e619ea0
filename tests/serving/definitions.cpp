#include "services/server/definition/registered_handler.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using test::q;

namespace {

std::string faults(const std::string& schema, const std::string& value) {
  return protocol::schema{protocol::json_view{q(schema)}}.faults(protocol::json_view{q(value)});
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
  const std::string draft_7 = "{'$schema':'http://json-schema.org/draft-07/schema#',";
  const std::string long_text = '\'' + std::string(200'000, 'a');
  for (const auto& [schema, good, bad] : std::vector<row>{
           {"{'type':'integer'}", "2.0", "'2'"},
           {"{'type':'number','maximum':1}", "-1e999", "123456789012345678901234567890"},
           {"{'type':'string','format':'date-time'}", "'\\ud800'", "null"},
           {"{'pattern':'^(a|b)+$'}", long_text + '\'', long_text + "c'"},
           {"{'pattern':'a+b'}", long_text + "b!'", long_text + '\''},
           {"{'pattern':'(?=^.{1,5}$)[a-z]+'}", "'abcde'", "'abcdefghij'"},
           {"{'pattern':'^(?=[^^]*b)(?!.*c).+$'}", long_text + "b'", long_text + "bc'"},
           {"{'pattern':'a(?![^b])'}", "'acab'", "'acac'"},
           {"{'pattern':'^x|y$'}", "'\\ny'", "'ax'"},
           {"{'patternProperties':{'^(a|b)+$':{'type':'null'}}}", "{'ab':null,'c':1}", "{'ab':1}"},
           {"{'pattern':'^[a-z\\\\u00e9]{2}$'}", "'a\u00e9'", "'\u00e8'"},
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
           {"{'exclusiveMinimum':0,'exclusiveMaximum':1}", "0.5", "1e-999"},
           {"{'minLength':2,'maxLength':2}", "'\u00e9\\ud83d\\ude00'", "'\u00e9'"},
           {"{'uniqueItems':true}", "[1,'1',[1]]", "[{'a':1,'b':2},{'b':2.0,'a':1}]"},
           {"{'maxLength':2}", "'a\\u0000'", "'a\\u0000b'"},
           {"{'minItems':1,'maxItems':1}", "[1]", "[1,2]"},
           {"{'contains':{'const':1},'minContains':2}", "[1,2,1]", "[1,2]"},
           {"{'contains':{'const':1},'maxContains':1}", "[1,2]", "[1,1]"},
           {"{'minProperties':2}", "{'a':1,'b':1}", "{'a':1,'a':1}"},
           {"{'properties':{'a':{'maximum':1}}}", "{'a':1}", "{'a':1,'a':2}"},
           {"{'propertyNames':{'maxLength':1}}", "{'a':1}", "{'ab':1}"},
           {"{'oneOf':[{'minimum':1},{'maximum':2}]}", "3", "2"},
           {"{'not':{'type':'null'}}", "1", "null"},
           {"{'if':{'minimum':5},'then':{'multipleOf':5},'else':{'const':1}}", "10", "2"},
           {"{'allOf':[{'properties':{'a':{}}}],'unevaluatedProperties':false}", "{'a':1}",
            "{'a':1,'b':1}"},
           {"{'anyOf':[{'properties':{'a':{'const':1}}},true],'unevaluatedProperties':false}",
            "{'a':1}", "{'a':2}"},
           {"{'prefixItems':[true],'contains':{'const':1},'unevaluatedItems':false}", "[0,1]",
            "[0,1,2]"},
           {"{'$defs':{'a/b%':{'type':'null'}},'$ref':'#/$defs/a~1b%25'}", "null", "1"},
           {"{'$defs':{'n':{'$anchor':'x','type':'null'}},'$ref':'#x'}", "null", "1"},
           {"{'$dynamicAnchor':'x','type':'array','items':{'$dynamicRef':'#x'}}", "[[]]", "[1]"},
           {"{'$defs':{'n':{'$id':'n','type':'array','items':{'$ref':'#'}}},'$ref':'n'}", "[[]]",
            "[1]"},
           {draft_7 + "'items':[{'type':'null'}],'additionalItems':false}", "[null]", "[null,1]"},
           {draft_7 + "'definitions':{'n':{'type':'number'}},'$ref':'#/definitions/n','minimum':3}",
            "2", "'2'"},
           {draft_7 + "'dependencies':{'a':['b']}}", "{'b':1}", "{'a':1}"},
       }) {
    CAF_CHECK_EQUAL(schema + faults(schema, good), schema);
    CAF_CHECK_NOT_EQUAL(schema + faults(schema, bad), schema);
  }
}

CAF_TEST(a fault names its place) {
  CAF_CHECK_EQUAL(faults("{'properties':{'a':{'items':{'pattern':'^x'}}}}", "{'a':['x','y']}"),
                  "[a][1]: Must match the pattern ^x");
  CAF_CHECK_EQUAL(faults("{'type':['string','null']}", "1"), "Must be of type string or null");
  CAF_CHECK_EQUAL(faults("{'anyOf':[{'enum':['a','b']},{'minimum':2}]}", "1"),
                  q("Fits none of its alternatives, for these reasons\nMust be one of "
                    "['a','b']\nMust be at least 2"));
}

CAF_TEST(a schema that refers to itself twice does not double its work at each level) {
  const auto twice = "{'type':'array','anyOf':[{'items':{'$ref':'#'}},{'items':{'$ref':'#'}}]}";
  const auto nested = [](const std::string& core) {
    return std::string(200, '[') + core + std::string(200, ']');
  };
  CAF_CHECK_EQUAL(faults(twice, nested("")), "");
  CAF_CHECK_EQUAL(std::ranges::count(faults(twice, nested("1")), '\n'), 7);
}

CAF_TEST(a wrong definition is refused with its cause) {
  for (const auto& [schema, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{", "not valid JSON"},
           {"{'type':'object','not':{'type':'int'}}", "unknown type"},
           {"{'type':'string'}", "must have"},
           {"{'type':'object','$schema':'http://json-schema.org/draft-04/schema#'}",
            "draft-04/schema# is not supported"},
           {"{'type':'object','not':{'pattern':'(?i)a'}}", "is not ECMA-262 syntax"},
           {"{'type':'object','required':true}", "required must be of type array"},
           {"{'type':'object','properties':{'a':'string'}}", "must be an object or a boolean"},
           {"{'type':'object','not':{'items':[{}]}}", "use prefixItems"},
           {"{'type':'object','not':{'multipleOf':0}}", "more than 0"},
           {"{'type':'object','not':{'minLength':-1}}", "not be negative"},
           {"{'type':'object','$dynamicAnchor':'x','items':{'$id':'i','$dynamicAnchor':'x','items':"
            "{'$dynamicRef':'#x'}}}",
            "several schemas"},
           {"{'type':'object','properties':{'a':{'type':'number','x-mcp-header':'A'}}}",
            "x-mcp-header is not on"},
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
