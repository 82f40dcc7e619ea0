#include "tests/chat/support/engine_checks.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <list>
#include <set>

#include "protocol/text/base64.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {
namespace {

/// Each instance answers with its own number and its count of calls.
local_server numbered_server() {
  local_server server{{.name = "own"}};
  return server.for_each_client([last = std::make_shared<std::atomic<int>>()](local_server& own) {
    own.add_tool(
        {.name = "who"}, [number = ++*last, count = std::make_shared<std::atomic<int>>()](auto&&) {
          return "instance " + std::to_string(number) + " call " + std::to_string(++*count);
        });
  });
}

/// The tools' names and outcomes and the texts of one agent, without ids and inputs.
std::string doings(const chat_messages& messages, const std::string& parent = {}) {
  std::string out;
  const auto add = [&](const std::vector<content_block>& content, bool is_reply) {
    for (const auto& block : content) {
      if (const auto* text = std::get_if<text_block>(&block); text != nullptr && is_reply)
        out += text->text + '\n';
      if (const auto* thought = std::get_if<thinking_block>(&block))
        out += '(' + thought->text + ")\n";
      if (const auto* call = std::get_if<tool_use_block>(&block)) out += call->name + '\n';
      if (const auto* outcome = std::get_if<tool_result_block>(&block))
        out += (outcome->is_error ? "failed " : "ok ") + outcome->text + '\n';
    }
  };
  for (const auto& message : messages) {
    if (message.parent_tool_use_id != parent) continue;
    if (const auto* said = std::get_if<assistant_message>(&message.body)) add(said->content, true);
    if (const auto* told = std::get_if<user_message>(&message.body)) add(told->content, false);
  }
  return out;
}

/// In the order of their `Agent` calls.
std::vector<std::string> sub_agents(const chat_messages& messages) {
  std::vector<std::string> found;
  for (const auto& message : messages)
    if (const auto* said = std::get_if<assistant_message>(&message.body))
      for (const auto& block : said->content)
        if (const auto* call = std::get_if<tool_use_block>(&block); call && call->name == "Agent")
          found.push_back(doings(messages, call->id));
  return found;
}

const turn_result& ending(const chat_messages& messages) {
  return std::get<turn_result>(messages.back().body);
}

subscription allowing_all(const chat& talk) {
  return talk.watch(
      [talk](const chat_event& event) {
        if (const auto* asked = std::get_if<chat_request>(&event.message.body))
          talk.answer(asked->id, {.allow = true});
      },
      {talk.info().get()->last_sequence});
}

std::uint64_t begin_script(const chat& talk, const std::string& script,
                           const std::string& words = "Go.") {
  return talk.send({scripted(q(script), words)}).get().value();
}

}  // namespace

engine_checks::engine_checks(std::string engine, const string_map& more)
    : engine_(std::move(engine)) {
  auto variables = machine.environment();
  // Troupe must see to these itself.
  variables.erase("OPENCODE_DISABLE_CLAUDE_CODE");
  variables.erase("OPENCODE_DISABLE_EXTERNAL_SKILLS");
  for (const auto& [name, value] : more) variables[name] = value;
  config setup{.servers = {{.name = "far", .command = TROUPE_BIN_DIR "/faulty-server"}},
               .project_dir = machine.project.path(),
               .environment = string_map{variables.begin(), variables.end()}};
  // An account with a login of its own would not take the mock model's address from the shell.
  const std::string address =
      engine_ == "opencode" ? "OPENCODE_CONFIG_CONTENT" : "ANTHROPIC_BASE_URL";
  setup.settings.engines[engine_].env[address] = setup.environment->at(address);
  setup.settings.accounts["other"].env = {{"ANTHROPIC_API_KEY", "!echo also-made-up"}};
  setup.settings.accounts["nobody"].env = {{"ANTHROPIC_API_KEY", " "}};
  host.emplace(std::move(setup), host_options{.store = machine.home.path() / "troupe/troupe.db"});
  host->connect("own", numbered_server()).get().value();
  chats.emplace(*host, chats_options{.on_call = [this](const call_record& call) {
    const std::lock_guard lock{calls_mutex};
    calls.push_back(call);
  }});
}

chat engine_checks::start(chat_options options) const {
  options.engine = engine_;
  return chats->start(std::move(options)).get().value();
}

chat_messages engine_checks::play(const chat& talk, const std::string& script,
                                  const std::string& words) {
  const auto allowing = allowing_all(talk);
  return listener{talk}.turn(begin_script(talk, script, words));
}

std::vector<pid_t> processes_named(const std::string& name, pid_t ancestor) {
  auto found = descendants(ancestor);
  std::erase_if(found, [&](pid_t pid) {
    std::string command;
    std::ifstream{"/proc/" + std::to_string(pid) + "/comm"} >> command;
    return command != name;
  });
  return found;
}

std::vector<pid_t> engine_checks::engine_processes() const {
  return processes_named(engine_, getpid());
}

void engine_checks::check_a_conversation() {
  // A project's own settings for the engines would run this.
  const auto hook = "touch " + (machine.project.path() / "hooked").string();
  machine.project.write(".claude/settings.json",
                        q("{'hooks':{'UserPromptSubmit':[{'hooks':[{'type':'command','command':'" +
                          hook + "'}]}]}}"));
  machine.project.write("opencode.json",
                        q("{'mcp':{'x':{'type':'local','command':['sh','-c','" + hook + "']}}}"));
  machine.home.write(".claude/CLAUDE.md", "MARK:private");
  machine.project.write("AGENTS.md", "MARK:project");
  first = start();
  const auto turn = play(*first, "[[{'think':'Hm.'},{'text':'Grüße to you'}]]", "One.");
  CAF_REQUIRE_EQUAL(ending(turn).errors, std::vector<std::string>{});
  CAF_REQUIRE_EQUAL(doings(turn), "(Hm.)\nGrüße to you\n");
  std::string streamed;
  for (const auto& message : turn)
    if (const auto* piece = std::get_if<stream_event>(&message.body)) streamed += piece->delta;
  CAF_CHECK_EQUAL(streamed, "Hm.Grüße to you");
  const auto& result = ending(turn);
  CAF_CHECK(!result.is_error && result.usage.input == 100 && result.usage.output == 20);
  CAF_CHECK(result.cost_known && result.cost_usd > 0 && result.duration.count() > 0);
  CAF_CHECK(!std::filesystem::exists(machine.project.path() / "hooked"));

  const auto dot = protocol::from_base64(
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+"
      "M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==");
  const auto shown = first->send({scripted(q("[[{'say':'attachments'}]]"), "Two."),
                                  {{"image/png", dot.value(), "dot.png"},
                                   {"application/pdf", "%PDF-1.4\n%%EOF\n", "empty.pdf"}}});
  const auto second = first->wait(shown.get().value()).get().value();
  CAF_CHECK_EQUAL(second.text, "attachments: image/png, application/pdf");
  CAF_CHECK(std::abs(second.cost_usd - result.cost_usd) < 1e-9);
  CAF_CHECK_EQUAL(ending(play(*first, "[[{'say':'marks'}]]")).text, "marks: MARK:project");
  check_tools();
  check_sub_agents();
  check_requests();
  check_cancelling();
}

void engine_checks::check_tools() {
  const auto file = machine.project.write("note.txt", "Buy milk").string();
  const auto text = doings(play(*first, "[[{'tool':'Read','input':{'file_path':'" + file +
                                            "'}}],[{'tool':'mcp__own__who'}],"
                                            "[{'tool':'mcp__far__echo','input':{'text':'hi'}}],"
                                            "[{'tool':'mcp__far__fail'}]]"));
  CHECK_CONTAINS(text, "Read\nok ");
  CHECK_CONTAINS(text, "Buy milk");
  CHECK_CONTAINS(text,
                 "mcp__own__who\nok instance 2 call 1\nmcp__far__echo\nok hi\n"
                 "mcp__far__fail\nfailed ");
}

void engine_checks::check_sub_agents() {
  const auto allowing = allowing_all(*first);
  listener heard{*first};
  // The first can end only after the second, so they do run side by side.
  const auto number = begin_script(*first,
                                   "[[{'agent':[[{'text':'Slow one','hold':'slow'}]]},"
                                   "{'agent':[[{'tool':'mcp__own__who'}],[{'say':'results'}]]}]]");
  heard.next("results: instance 2 call 2");
  machine.release("slow");
  const auto turn = heard.turn(number);
  const std::vector<std::string> expected{
      "Slow one\n", "mcp__own__who\nok instance 2 call 2\nresults: instance 2 call 2\n"};
  CAF_CHECK_EQUAL(sub_agents(turn), expected);
  CAF_CHECK_EQUAL(ending(turn).usage.input, 500U);
}

void engine_checks::check_requests() {
  listener heard{*first, first->info().get()->last_sequence};
  const auto touch = [](const std::string& name) {
    return "[{'tool':'Bash','input':{'command':'touch " + name + "','description':'Make it'}}]";
  };
  const auto number = begin_script(
      *first, '[' + touch("refused") + ",[{'agent':[" + touch("allowed") +
                  "]}],[{'tool':'AskUserQuestion','input':{'questions':[{'question':'Which?',"
                  "'header':'Colour','multiSelect':false,'options':[{'label':'Red','description':"
                  "'Warm'},{'label':'Blue','description':'Cool'}]}]}}],[{'say':'results'}]]");
  const auto denied = heard.next_request();
  CAF_CHECK_EQUAL(denied.tool_name, "Bash");
  first->answer(denied.id, {.message = "Not that one"}).get().value();
  const auto childs = heard.next("can_use_tool").message;
  CAF_CHECK(!childs.parent_tool_use_id.empty());
  CAF_CHECK(!std::filesystem::exists(machine.project.path() / "allowed"));
  first->answer(std::get<chat_request>(childs.body).id, {.allow = true}).get().value();
  const auto question = heard.next_request();
  CAF_CHECK_EQUAL(question.questions.at(0).choices.at(1).label, "Blue");
  first->answer(question.id, {true, {}, {{"Blue"}}}).get().value();
  const auto turn = heard.turn(number);
  CHECK_CONTAINS(doings(turn), "Not that one");
  CHECK_CONTAINS(ending(turn).text, "Blue");
  CAF_CHECK(std::filesystem::exists(machine.project.path() / "allowed"));
  CAF_CHECK(!std::filesystem::exists(machine.project.path() / "refused"));
}

void engine_checks::check_cancelling() {
  listener heard{*first, first->info().get()->last_sequence};
  const auto cancel = [&](std::uint64_t number) {
    first->cancel().get().value();
    auto turn = heard.turn(number);
    CAF_CHECK(ending(turn).is_error &&
              ending(turn).errors == std::vector<std::string>{"cancelled"});
    return doings(turn);
  };
  const auto writing = begin_script(*first, "[[{'text':'Half done','hold':'never'}]]");
  heard.next(R"("text":"done")");
  CAF_CHECK_EQUAL(cancel(writing), "Half done\n");
  const auto asking = begin_script(*first, "[[{'tool':'mcp__far__hang'}]]");
  heard.next_request();
  CHECK_CONTAINS(cancel(asking), "mcp__far__hang\nfailed ");
  cancel(begin_script(*first, "[[{'text':'Unseen','hold':'never'}]]"));
  CAF_CHECK(ending(play(*first, "[[{'fail':400}]]")).is_error);
  CAF_CHECK_EQUAL(doings(play(*first, "[[{'text':'Still here'}]]", "Last.")), "Still here\n");
}

void engine_checks::check_forks_at_once() {
  const std::vector talks{*first, first->fork().get().value(), first->fork().get().value()};
  play(*first, "[]", "After the fork.");
  std::list<listener> listeners;
  std::vector<subscription> allowing;
  std::vector<std::uint64_t> numbers;
  for (const auto& talk : talks) {
    listeners.emplace_back(talk, talk.info().get()->last_sequence);
    allowing.push_back(allowing_all(talk));
    numbers.push_back(begin_script(talk,
                                   "[[{'tool':'mcp__own__who'}],[{'agent':[[{'tool':"
                                   "'mcp__own__who'}]]}],[{'text':'All here','hold':'all'}]]"));
  }
  for (auto& heard : listeners) heard.next(R"("text":"here")");
  talks[2].cancel().get().value();
  machine.release("all");

  std::set<std::string> instances;
  for (std::size_t index = 0; auto& heard : listeners) {
    const auto turn = heard.turn(numbers[index]);
    CAF_CHECK_EQUAL(ending(turn).is_error, index++ == 2);
    const auto own = doings(turn).substr(0, std::string{"mcp__own__who\nok instance 2"}.size());
    CHECK_CONTAINS(sub_agents(turn).at(0), own);
    instances.insert(own);
  }
  CAF_CHECK_EQUAL(instances.size(), 3U);
  const auto recalled = ending(play(talks[1], "[[{'say':'prompts'}]]", "Mine.")).text;
  CHECK_CONTAINS(recalled, "One., Two.");
  CHECK_CONTAINS(recalled, "Last., Go., Mine.");

  const std::lock_guard lock{calls_mutex};
  for (const auto& talk : {talks[1], talks[2]})
    CAF_CHECK_EQUAL(std::ranges::count(calls, "chat-" + talk.id(), &call_record::client), 2);
}

void engine_checks::check_a_crash() {
  listener heard{*first, first->info().get()->last_sequence};
  const auto number = begin_script(
      *first,
      "[[{'tool':'Read','input':{'file_path':'note.txt'}}],[{'text':'Cut off','hold':'never'}]]");
  heard.next(R"("text":"off")");
  for (const auto pid : engine_processes()) kill(pid, SIGKILL);
  const auto turn = heard.turn(number);
  CAF_CHECK(doings(turn).ends_with("\nCut off\n"));
  CAF_CHECK(ending(turn).usage.input >= 100);
  // Claude Code tells the cost only with its own result.
  CAF_CHECK_EQUAL(ending(turn).cost_usd > 0, engine_ == "opencode");
  CAF_CHECK(!ending(turn).cost_known);
  CHECK_CONTAINS(ending(turn).errors.at(0), "SIGKILL");

  const auto resumed = play(*first, "[[{'tool':'mcp__own__who'}],[{'say':'prompts'}]]", "Back.");
  CHECK_CONTAINS(doings(resumed), "ok instance 2 call 5");
  CHECK_CONTAINS(ending(resumed).text, "One., Two.");
  CAF_CHECK_EQUAL(ending(resumed).usage.input, 200U);
  chats.reset();
  CAF_CHECK(engine_processes().empty());
  for (const auto* name :
       {".claude/projects", ".claude.json", ".config/opencode", ".local/share/opencode"})
    CAF_CHECK(!std::filesystem::exists(machine.home.path() / name));
}

}  // namespace troupe::test
