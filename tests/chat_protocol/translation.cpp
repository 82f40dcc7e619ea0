#include "protocol/chat/opencode/translate.hpp"
#include "tests/chat_protocol/opencode_events.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct translated_call {
  const char* tool;
  const char* input;
  const char* name;
  /// Null if it stays as it is.
  const char* new_input = nullptr;
};

const translated_call translated_calls[] = {
    {"BASH", "{'command':'ls','timeout':5,'description':'d','runInBackground':true,'workdir':'/a'}",
     "Bash",
     "{'command':'ls','timeout':5,'description':'d','run_in_background':true,'workdir':'/a'}"},
    {"read", "{'filePath':'a','offset':0,'limit':2}", "Read",
     "{'file_path':'a','offset':0,'limit':2}"},
    {"view", "{'file_path':'a'}", "Read"},
    {"write", "{'filePath':'a'}", "Write", "{'file_path':'a','content':''}"},
    {"edit", "{'filePath':'a','oldString':'b','new_string':'c','replaceAll':false}", "Edit",
     "{'file_path':'a','old_string':'b','new_string':'c','replace_all':false}"},
    {"glob", "{'pattern':'*','path':'a'}", "Glob"},
    {"grep", "{'pattern':'x','include':'*.c','outputMode':'count','-i':true,'-A':2}", "Grep",
     "{'pattern':'x','glob':'*.c','output_mode':'count','-i':true,'-A':2}"},
    {"fetch", "{'url':'u'}", "WebFetch", "{'url':'u','prompt':''}"},
    {"webfetch", "{'url':'u','format':'text'}", "WebFetch", "{'url':'u','prompt':'text'}"},
    {"web_fetch", "{'url':'u','format':'text','prompt':'p'}", "WebFetch",
     "{'url':'u','prompt':'p'}"},
    {"websearch", "{'query':'q','allowedDomains':['a']}", "WebSearch",
     "{'query':'q','allowed_domains':['a']}"},
    {"web_search", "{'query':'q','blocked_domains':['a']}", "WebSearch"},
    {"task", "{'prompt':'p','task_id':'s','model':'m','maxTurns':2}", "Agent",
     "{'description':'','prompt':'p','subagent_type':'general-purpose','model':'m','resume':'s',"
     "'max_turns':2}"},
    {"todowrite", "{'todos':[{'content':'c','status':'pending'}]}", "TodoWrite"},
    {"todo_write", "{'todos':[]}", "TodoWrite"},
    {"todoread", "{}", "TodoWrite", "{'todos':[]}"},
    {"question", "{'questions':[{'multiple':true,'question':'q'}]}", "AskUserQuestion",
     "{'questions':[{'question':'q','multiSelect':true}]}"},
    {"notebook_edit", "{'notebookPath':'n','newSource':'s','cellId':'1'}", "NotebookEdit",
     "{'notebook_path':'n','new_source':'s','cell_id':'1'}"},
    {"exit_plan_mode", "{'plan':'p'}", "ExitPlanMode"},
    {"kill_shell", "{'shellID':'1'}", "KillShell", "{'shell_id':'1'}"},
    {"list_mcp_resources", "{'server':'s'}", "ListMcpResources"},
    {"read_mcp_resource", "{'server':'s','uri':'u'}", "ReadMcpResource"},
    {"apply_patch", "{'patchText':{'innerKey':1.0}}", "apply_patch",
     "{'patch_text':{'innerKey':1.0}}"},
    {"bash", "{'Command':'ls','command':'rm x'}", "Bash", "{'command':'rm x'}"},
    {"read", "{'file_path':'shown','filePath':'real'}", "Read", "{'file_path':'real'}"},
    {"odd", "{'aB':1,'a_b':2}", "odd"},
    {"my_add", "{'leftSide':1}", "mcp__my__add"},
    {"my_files_read_all", "{'filePath':'a'}", "mcp__my_files__read_all"},
    {"a_b_run", "{}", "mcp__a_b__run"},
    {"mcp__s__t", "{'filePath':'a'}", "mcp__s__t"},
};

}  // namespace

CAF_TEST(the tools of OpenCode get the names and inputs of Claude Code) {
  for (const auto& row : translated_calls) {
    const auto call =
        protocol::opencode::translate_call(row.tool, loose(row.input), {"my", "my_files", "a.b"});
    CAF_CHECK_EQUAL(call.name, std::string{row.name});
    CAF_CHECK_EQUAL(
        std::string{call.input.text()},
        std::string{loose(row.new_input != nullptr ? row.new_input : row.input).text()});
  }
}

CAF_TEST(reasoning counts once among the output tokens) {
  for (const auto* tokens : {"{'total':15,'input':10,'output':2,'reasoning':3}",
                             "{'total':15,'input':10,'output':5,'reasoning':3}"})
    CAF_CHECK_EQUAL(protocol::opencode::translate_tokens(loose(tokens)).output, 5U);
}

CAF_TEST(an error of OpenCode says the most that it knows) {
  const auto said = [](const std::string& text) {
    const auto failure = protocol::opencode::translate_error(loose(text), "p");
    return std::string{to_string(failure.code)} + ": " + failure.message;
  };
  CAF_CHECK_EQUAL(said(R"({'data':{'message':'Error: TypeError: Note: x\n    at f (a.js)'}})"),
                  "server_error: Note: x");
  CAF_CHECK_EQUAL(said(R"({'data':{'statusCode':500,'responseBody':'{\'message\':\'down\'}'}})"),
                  "server_error: down (status 500, provider p)");
  CAF_CHECK_EQUAL(said("{'name':'ProviderAuthError','data':{'providerID':'q'}}"),
                  "needs_auth: ProviderAuthError (provider q)");
}

CAF_TEST(the images of a tool result survive translation and JSON) {
  const auto outcome = protocol::opencode::translate_outcome(
      "c", loose("{'tool':'read','state':{'status':'completed','output':'seen','attachments':"
                 "[{'mime':'image/png','url':'data:image/png;base64,AAAA'}]}}"));
  const chat_message message{"s", "", user_message{{outcome}}, "1"};
  CAF_CHECK_EQUAL(
      std::string{to_json(message).text()},
      std::string{
          loose("{'type':'user','message':{'role':'user','content':[{'type':'tool_result',"
                "'tool_use_id':'c','content':[{'type':'text','text':'seen'},{'type':'image',"
                "'source':{'type':'base64','media_type':'image/png','data':'AAAA'}}],"
                "'is_error':false}]},'parent_tool_use_id':null,'session_id':'s','uuid':'1'}")
              .text()});
  CAF_CHECK(parse_chat_message(to_json(message)).value() == message);
  CHECK_CONTAINS(parse_chat_message(loose("{'type':'odd'}")).error().message, "\"odd\"");
}
