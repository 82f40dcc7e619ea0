// What a gateway makes of other programs' definitions, errors and headers.

#include "protocol/gateway/request_headers.hpp"
#include "protocol/gateway/translate.hpp"
#include "tests/serving/session_fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// The response that a client of that era gets when a request ends with `result`.
std::string response_with(bool modern, const std::string& method, const std::string& result) {
  session_fixture client;
  client.send(modern ? modern_request("1", method) : initialize() + legacy_request("1", method));
  client.session.complete(client.call(1), q(result));
  return client.said();
}

}  // namespace

CAF_TEST(a tool is listed in the form that the era of the client demands) {
  struct tool_forms {
    std::string given, legacy, modern;
  };
  const std::string plain = "'inputSchema':{'type':'object'}";
  const std::string unknown =
      "'inputSchema':{'type':'object','x':null,'properties':{'a':{'default':null}}},'y':1.50";
  const std::string booleans = "'inputSchema':{'type':'object','properties':{'a':true,'b':false}}";
  const auto list = plain + ",'outputSchema':{'type':'array'}";
  const auto object = plain + ",'outputSchema':{'type':'object'}";
  for (const auto& [given, legacy, modern] : std::vector<tool_forms>{
           {unknown, unknown, unknown},
           {object, object, object},
           {list, plain, list},
           {"'inputSchema':{}", plain, plain},
           {"'inputSchema':{'properties':null,'required':true},'outputSchema':null", plain, plain},
           {"'description':null," + plain + ",'annotations':{'title':null,'readOnlyHint':true}",
            plain + ",'annotations':{'readOnlyHint':true}",
            plain + ",'annotations':{'readOnlyHint':true}"},
           {booleans, "'inputSchema':{'type':'object','properties':{'a':{},'b':{'not':{}}}}",
            booleans},
       }) {
    const auto listed = [](const std::string& members) {
      return "{'tools':[{'name':'t'," + members + "}]";
    };
    CHECK_JSON(response_with(false, "tools/list", listed(given) + '}'), listed(legacy));
    CHECK_JSON(response_with(true, "tools/list", listed(given) + '}'), listed(modern));
  }
}

CAF_TEST(a prompt or resource is listed with a name and without nulls) {
  CHECK_JSON(response_with(false, "prompts/list",
                           "{'prompts':[{'name':'p','title':null,'arguments':"
                           "[{'name':'a','required':null},7]}]}"),
             "{'prompts':[{'name':'p','arguments':[{'name':'a'}]}]}");
  CHECK_JSON(response_with(true, "resources/list",
                           "{'resources':[{'uri':'a:b','name':null,'mimeType':null,'size':3}]}"),
             "{'resources':[{'uri':'a:b','size':3,'name':'a:b'}]");
}

CAF_TEST(structured content that a client cannot take is not lost with nothing in its place) {
  CHECK_JSON(response_with(false, "tools/call", "{'content':[],'structuredContent':[1]}"),
             "'result':{'content':[{'type':'text','text':'[1]'}]}");
  CHECK_JSON(response_with(false, "tools/call", "{'content':[],'structuredContent':{}}"),
             "'result':{'content':[],'structuredContent':{}}");
}

CAF_TEST(caching hints that a server got wrong become the safe ones) {
  for (const std::string hints : {"'ttlMs':-1,'cacheScope':null", "'ttlMs':'5','cacheScope':'all'"})
    CHECK_JSON(response_with(true, "resources/read", '{' + hints + '}'),
               "'result':{'resultType':'complete','ttlMs':0,'cacheScope':'private',");
}

CAF_TEST(an error code that MCP has reserved is passed on only with its meaning) {
  const auto passed_on = [](const std::string& members, bool modern) {
    const error failure{
        errc::server_error, "no", {}, protocol::unchecked_json(q('{' + members + '}'))};
    return protocol::rpc_error_for(failure, "tools/call", modern, false).code;
  };
  CAF_CHECK_EQUAL(passed_on("'code':-32021,'data':{'requiredCapabilities':{}}", true), -32021);
  CAF_CHECK_EQUAL(passed_on("'code':-32019", true), -32019);
  CAF_CHECK_EQUAL(passed_on("'code':-32042", false), -32042);
  CAF_CHECK_EQUAL(passed_on("'code':-32050", false), -32050);
  for (const std::string code : {"-32020", "-32021", "-32042", "-32050", "-32099", "4294935275"})
    CAF_CHECK_EQUAL(passed_on("'code':" + code, true), -32603);
}

CAF_TEST(the header of an argument must be there and be well formed and mean the same) {
  struct header_case {
    std::string arguments;
    std::optional<std::string> header;
    bool agrees;
  };
  const auto schema = q("{'properties':{'a':{'type':['string','integer'],'x-mcp-header':'A'}}}");
  for (const auto& [arguments, header, agrees] : std::vector<header_case>{
           {"{'a':42}", "42.0", true},
           {"{'a':42}", "42.5", false},
           {"{'a':'42'}", "42.0", false},
           {"{'a':9007199254740993}", "9007199254740992", false},
           {"{'a':''}", "", true},
           {"{'a':''}", std::nullopt, false},
           {"{'a':null}", std::nullopt, true},
           {"{}", "x", false},
           {"{'a':'\u00e9'}", "=?base64?w6k=?=", true},
           {"{'a':'\u00e9'}", "\u00e9", false},
       }) {
    protocol::header_list headers;
    if (header) headers.emplace_back("mcp-param-a", *header);
    const bool refused = protocol::check_argument_headers(headers, protocol::json_view{schema},
                                                          protocol::json_view{q(arguments)})
                             .has_value();
    CAF_CHECK_EQUAL(arguments + (refused ? " refused" : ""),
                    arguments + (agrees ? "" : " refused"));
  }
}
