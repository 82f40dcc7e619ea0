#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <iostream>

#include "tests/compatibility/release_1_0/common.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// A host with one in-process server, `own`.
struct own_server {
  own_server() {
    server.add_tool({.name = "echo"},
                    [](const request& call) { return call.arguments().value("text", ""); });
    running.connect("own", server).get().value();
  }

  result<tool_result> run(handler code, call_options options = {}) {
    server.add_tool({.name = "run"}, std::move(code));
    running.refresh(list_kind::tools, "own").get().value();
    return running.main_scope().call("mcp__own__run", {{"n", 1}}, std::move(options)).get();
  }

  static void answer_briefly(const question& asked, const responder<json_text>& answer) {
    answer(asked.params.value().contains("messages")
               ? json_text::from({{"role", "assistant"},
                                  {"model", "m"},
                                  {"content", {{"type", "text"}, {"text", "sampled"}}}})
               : json_text::from({{"action", "decline"}}));
  }

  temp_dir home;
  counter seen;
  local_server server{{.name = "own"}};
  host running{config_in(home), {.on_elicit = answer_briefly, .on_sample = answer_briefly}};
};

/// A client's end and a server's.
struct socket_pair {
  socket_pair() {
    CAF_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  }
  ~socket_pair() {
    for (const int end : ends) close(end);
  }

  void send_last_request() const {
    const std::string_view line = R"({"jsonrpc":"2.0","id":7,"method":"ping"})"
                                  "\n";
    CAF_REQUIRE(write(ends[0], line.data(), line.size()) > 0);
    shutdown(ends[0], SHUT_WR);
  }

  std::string received() const {
    std::array<char, 256> bytes{};
    return recv(ends[0], bytes.data(), bytes.size() - 1, MSG_DONTWAIT) > 0 ? bytes.data() : "";
  }

  std::array<int, 2> ends{};
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(serving_in_1_0, own_server)

CAF_TEST(a handler answers in every form) {
  CAF_CHECK_EQUAL(server.spec().name, "own");
  CAF_CHECK_EQUAL(run([](const request& call) { return call.name(); })->text(), "run");
  CAF_CHECK_EQUAL(run([](const request& call) { call.answer("later"); })->text(), "later");
  const auto same = run([](const request& call) { return call.raw_arguments(); });
  CAF_CHECK_EQUAL(same->structured().text(), R"({"n":1})");
  CAF_CHECK(run([](const request& call) { return call.arguments(); })->raw == same->raw);
  const auto image = run([](const request&) { return reply::binary("x", "image/png"); });
  CAF_CHECK(image->content().at(0).value().at("data") == "eA==");
  CAF_CHECK(run([](const request&) { return reply::failure("no"); })->is_error());
  CAF_CHECK(run([](const request&) { return reply::not_found("none"); })->is_error());
  CAF_CHECK_EQUAL(run([&](const request&) { return reply::raw(image->raw); })->content().size(),
                  1U);
  CAF_CHECK(run([](const request&) {
              return reply::raw(json{{"content", json::array()}});
            })
                ->content()
                .empty());
}

CAF_TEST(a handler asks and reports and is cancelled) {
  const auto answers = run([](const request& call) {
    const auto form =
        call.elicit({{"message", "?"},
                     {"requestedSchema", {{"type", "object"}, {"properties", json::object()}}}})
            .get();
    const auto text = call.sample({{"messages", json::array()}, {"maxTokens", 1}}).get();
    const bool same_roots =
        call.roots().get().value() == call.ask({{"r", "roots/list"}}).at(0).get().value();
    return json{{"form", form->value().at("action")},
                {"model", text->value().at("model")},
                {"same", same_roots}};
  });
  CAF_CHECK_EQUAL(answers->text(), R"({"form":"decline","model":"m","same":true})");

  std::optional<request> kept;
  counter cancelled;
  server.add_tool({.name = "slow"}, [&](const request& call) {
    kept = call;
    call.on_cancel([&] { cancelled.add(); });
    call.log(severity::debug, "working");
    call.report({.done = 1});
  });
  running.refresh(list_kind::tools).get().value();
  const auto slow = running.main_scope().call(
      "mcp__own__slow", {}, {.on_progress = [&](const progress&) { seen.add(); }});
  CAF_REQUIRE(seen.reaches(1));
  slow.cancel();
  CAF_CHECK(cancelled.reaches(1) && kept->cancelled());
}

CAF_TEST(resources and prompts come and change and go) {
  const auto suggest = [](const completion_query& query) {
    return std::vector{query.typed + "da"};
  };
  const auto say_name = [](const request& asked) { return "at " + asked.name(); };
  counter lists, prompts, updates, notices;
  const std::array listening{
      running.on_list_changed([&](const list_change& change) {
        if (change.list == list_kind::resources) lists.add();
      }),
      running.on_prompts([&](const std::string&, const std::vector<prompt>& all) {
        if (!all.empty()) prompts.add();
      }),
      running.on_resource_updated([&](const resource_update&) { updates.add(); }),
      running.on_notification([&](const notification&) { notices.add(); }),
      running.on_tools_changed([&] { seen.add(); })};
  server.add_resource({.uri = "note://a"}, say_name)
      .add_resource_template({.uri_template = "note://by/{who}"}, say_name)
      .add_prompt({.name = "greet", .arguments = {{"who"}}, .complete = suggest}, say_name);
  running.reconnect("own").get().value();
  CAF_CHECK(lists.reaches(1) && prompts.reaches(1));
  CAF_CHECK_EQUAL(running.resources().get()->templates.at(0).uri, "note://by/{who}");
  CAF_CHECK_EQUAL(running.prompts("own").get()->at(0).arguments.at(0).name, "who");
  CHECK_CONTAINS(running.read("own", "note://by/me").get()->text(), "at note://by/me");
  CHECK_CONTAINS(running.get_prompt("own", "greet", {{"who", "me"}}).get()->text(), "at greet");
  CHECK_CONTAINS(
      running.complete({.server = "own", .prompt = "greet", .argument = "who", .typed = "A"})
          .get()
          ->text(),
      "Ada");

  running.set_resource_notifications(true).get().value();
  // Nothing announces the subscription, and each round trip brings it nearer.
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (updates.count() == 0 && std::chrono::steady_clock::now() < deadline) {
    server.resource_updated("note://a");
    echo_through(running.main_scope(), "own");
  }
  CAF_CHECK(updates.count() > 0 && notices.reaches(1));

  const auto before = running.revision();
  CAF_CHECK(server.remove_tool("echo") && server.remove_prompt("greet") &&
            server.remove_resource("note://a") &&
            server.remove_resource_template("note://by/{who}"));
  running.refresh(list_kind::tools).get().value();
  CAF_CHECK(seen.reaches(1) && running.revision() > before);
}

CAF_TEST(each client has an instance of its own) {
  server.for_each_client([](local_server& instance) {
    instance.add_tool({.name = "once"},
                      [](const request& call) { return json(call.server().remove_tool("once")); });
  });
  for (const std::string name : {"first", "second"}) {
    running.connect(name, server).get().value();
    CAF_CHECK_EQUAL(running.main_scope().call(tool_id{name, "once"}, {}).get()->text(), "true");
  }
}

CAF_TEST(a gateway serves over HTTP to those with a token) {
  gateway first{running.main_scope(), {.on_call = [&](const call_record& call) {
                  if (call.client == "ada" && call.outcome == "ok") seen.add();
                }}};
  gateway door{std::move(first)};
  door.set_settings({.max_sessions = 8});
  const std::vector<access_token> tokens{{.secret = "s", .name = "ada", .allow = {"own__*"}}};
  const auto url = door.listen("127.0.0.1:0", {.tokens = tokens}).value();
  const host client{config_in(home, {{.name = "far",
                                      .transport = transport_kind::http,
                                      .url = url + "/own",
                                      .headers = {{"Authorization", "Bearer s"}}}})};
  CAF_CHECK_EQUAL(echo_through(client.main_scope(), "far"), "hi");
  CAF_CHECK(seen.reaches(1));
  door.set_access({.tokens = std::vector<access_token>{}}).value();
  CAF_CHECK(!client.main_scope().call("mcp__far__echo", {}).get());
  door.drain().get().value();

  door = gateway{server};
  const socket_pair line;
  line.send_last_request();
  door.serve(line.ends[1], line.ends[1], {.name = "piped"}).get().value();
  CHECK_CONTAINS(line.received(), R"("id":7,"result":{})");
}

CAF_TEST(a server is served on the standard streams) {
  const socket_pair line;
  line.send_last_request();
  std::array<int, 2> before{};
  std::cout.flush();
  for (const int stream : {0, 1}) {
    before.at(stream) = fcntl(stream, F_DUPFD_CLOEXEC, 3);
    dup2(line.ends[1], stream);
  }
  const auto served = serve_stdio(server, {.drain_timeout = milliseconds{0}});
  for (const int stream : {0, 1}) {
    dup2(before.at(stream), stream);
    close(before.at(stream));
  }
  CAF_CHECK(served.has_value());
  CHECK_CONTAINS(line.received(), R"("id":7,"result":{})");
}

CAF_TEST_FIXTURE_SCOPE_END()
