// The page's operations on running servers: watching, trying, restarting and logging in.

#include <algorithm>

#include "apps/troupe/migration/doctor/server_report.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/web/front_end.hpp"
#include "apps/troupe/web/server_request.hpp"
#include "config/policy/sharing.hpp"
#include "services/daemon/call_json.hpp"
#include "services/daemon/copy_access.hpp"
#include "transports/os/process_memory.hpp"

namespace troupe::cli {
namespace {

using protocol::object_writer;
using cancellation = web::page_request::cancellation;

std::string empty_answer() {
  return "{}";
}

std::vector<daemon::running_copy> copies_in_project(const server_request& request) {
  const auto& project = request.asked->project.path;
  auto copies =
      services::list_copies(request.workspace.setup.owner, request.opened->client, project)
          .get()
          .value();
  std::erase_if(copies, [&](const auto& copy) { return !copy.serves(project); });
  return copies;
}

std::uint64_t chosen_copy(const server_request& request) {
  const auto id = request.asked->number("copy");
  if (std::ranges::count(copies_in_project(request), id, &daemon::running_copy::id) == 0)
    throw bad_result{usage_error("that copy has stopped")};
  return id;
}

void give_status(const server_request& request) {
  auto& activity = *request.workspace.setup.activity;
  activity.notify_once(request.workspace.announcer("calls"));
  if (request.asked->who.rank > web::role::viewer) request.host().start().get();
  const transports::process_memory memory;
  // An error quotes the server's stderr, which only members may read.
  const auto for_asker = [&](server_info server) {
    if (server.error && request.asked->who.rank == web::role::viewer)
      server.error->message = to_string(server.error->code);
    return server;
  };
  const auto write_copy = [&](daemon::running_copy copy) {
    copy.info = for_asker(std::move(copy.info));
    copy.add_activity(activity);
    copy.projects = {request.asked->project.path};
    return daemon::copy_json(copy)
        .count("memoryBytes", copy.process != 0 ? memory.of_tree(copy.process) : 0)
        .boolean("isUsedHere", std::ranges::count(copy.clients, request.opened->client) > 0)
        .str();
  };
  const auto write_server = [&](const server_info& each) {
    return daemon::server_json(for_asker(each)).str();
  };
  request.asked->reply(
      object_writer{}
          .raw("servers", protocol::array_of(request.host().servers().get().value(), write_server))
          .raw("copies", protocol::array_of(copies_in_project(request), write_copy))
          .str());
}

/// Examines the copies that run. `doctor`'s own would be in the way of a server that can run once.
void give_findings(const server_request& request) {
  auto& running = request.host();
  std::vector<std::string> names;
  for (const auto& each : running.servers().get().value())
    if (each.status != server_status::connecting && each.status != server_status::idle)
      names.push_back(each.name);
  auto found = diagnosis::observe_servers(running, names, [&](const std::string& name) {
                 return running.resolve(name, {.oauth = false}).get();
               }).value();
  for (auto& [name, seen] : found) {
    seen.log = request.opened->log->lines_about(name);
    if (seen.details.info.status == server_status::connected) seen.start_time = milliseconds{0};
  }
  const auto known = request.entries().value();
  const auto costs = diagnosis::count_tokens(found, known.configuration());
  request.asked->reply(
      protocol::array_of(diagnosis::reports_on(found, known, costs), diagnosis::report_json));
}

/// The project's calls, the newest first.
std::vector<daemon::activity_log::call> visible_calls(const server_request& request) {
  const auto& asked = *request.asked;
  auto calls = request.workspace.setup.activity->calls();
  // A call with no named caller, to a copy that all projects share, may be another project's.
  std::map<std::string, bool> is_own_copy;
  for (const auto& each : asked.who.project.empty() ? std::vector<server_info>{}
                                                    : request.host().servers().get().value())
    if (const auto details = request.host().describe(each.name).get())
      is_own_copy[each.name] = configuration::share_of(details->config) != share_mode::global;
  std::erase_if(calls, [&](const auto& call) {
    if (call.made_by) return call.made_by->project != asked.project.path;
    return call.copy->project != asked.project.path ||
           (!asked.who.project.empty() && !is_own_copy[call.copy->server]);
  });
  std::ranges::reverse(calls);
  return calls;
}

void list_calls(const server_request& request) {
  constexpr std::size_t most = 100;
  request.workspace.setup.activity->notify_once(request.workspace.announcer("calls"));
  auto calls = visible_calls(request);
  if (const auto server = request.server(); !server.empty())
    std::erase_if(calls, [&](const auto& call) { return call.copy->server != server; });
  calls.resize(std::min(calls.size(), most));
  request.asked->reply(
      protocol::array_of(calls, [](const auto& each) { return daemon::call_json(each, false); }));
}

void give_call(const server_request& request) {
  const auto calls = visible_calls(request);
  const auto found =
      std::ranges::find(calls, request.asked->number("call"), &daemon::activity_log::call::id);
  if (found == calls.end()) throw bad_result{usage_error("the daemon no longer has that call")};
  request.asked->reply(daemon::call_json(*found, true));
}

void give_log(const server_request& request) {
  request.asked->reply_with(
      request.asked->number("copy") != 0
          ? services::log_of_copy(request.workspace.setup.owner, chosen_copy(request))
          : request.host().logs(request.server()),
      protocol::json_string);
}

void list_tools(const server_request& request) {
  auto tools = request.host().main_scope().search("");
  std::erase_if(tools,
                [server = request.server()](const tool& each) { return each.server != server; });
  request.asked->reply(tools_json(tools));
}

/// The arguments and the result travel as text, in which a browser rounds no number.
void call_tool(const server_request& request) {
  const auto report = [asked = request.asked](const progress& made) {
    asked->report(object_writer{}
                      .integer("percent", made.total > 0.0
                                              ? static_cast<std::int64_t>(std::clamp(
                                                    100 * made.done / *made.total, 0.0, 100.0))
                                              : -1)
                      .string("message", made.message)
                      .str());
  };
  request.asked->reply_with(
      request.host().main_scope().call(tool_id{request.server(), request.asked->text("tool")},
                                       json_text::parse(request.asked->text("arguments")).value(),
                                       {.on_progress = report}),
      [](const tool_result& answer) { return protocol::json_string(answer.raw.text()); },
      cancellation::only_if_asked);
}

void list_resources(const server_request& request) {
  request.asked->reply_with(request.host().resources(request.server()),
                            [](const resource_list& found) {
                              return object_writer{}
                                  .raw("resources", definitions_json(found.resources))
                                  .raw("resourceTemplates", definitions_json(found.templates))
                                  .str();
                            });
}

void read_resource(const server_request& request) {
  request.asked->reply_with(request.host().read(request.server(), request.asked->text("uri")),
                            [](const json_text& answer) { return std::string{answer.text()}; });
}

void reconnect_server(const server_request& request) {
  if (request.asked->number("copy") != 0)
    return request.asked->reply_with(
        services::reconnect_copy(request.workspace.setup.owner, chosen_copy(request)),
        empty_answer);
  request.asked->reply_with(request.host().reconnect(request.server()),
                            [](const server_info&) { return empty_answer(); });
}

void stop_one_copy(const server_request& request) {
  request.asked->reply_with(
      services::stop_copy(request.workspace.setup.owner, chosen_copy(request)),
      [announce = request.workspace.announcer("servers")] {
        announce();
        return empty_answer();
      });
}

void log_server_in(const server_request& request) {
  const auto show = [asked = request.asked](const std::string& link) {
    asked->report(object_writer{}.string("link", link).str());
  };
  request.asked->reply_with(
      request.host().login(request.server(),
                           {.on_link = show, .confirmed_issuer = request.asked->text("issuer")}),
      empty_answer, cancellation::only_if_asked);
}

void paste_redirect(const server_request& request) {
  request.asked->reply_with(request.host().paste_redirect(request.asked->text("address")),
                            empty_answer);
}

void log_server_out(const server_request& request) {
  request.asked->reply_with(request.host().logout(request.server()), empty_answer,
                            cancellation::only_if_asked);
}

}  // namespace

void add_server_use_operations(web::operation_table& table) {
  using web::role;
  table["servers.status"] = server_operation<give_status>(role::viewer);
  table["servers.tools"] = server_operation<list_tools>(role::viewer);
  table["servers.calls"] = server_operation<list_calls>(role::viewer);
  table["servers.callDetails"] = server_operation<give_call>(role::viewer);
  table["servers.findings"] = server_operation<give_findings>(role::member);
  table["servers.log"] = server_operation<give_log>(role::member);
  table["servers.call"] = server_operation<call_tool>(role::member);
  table["servers.resources"] = server_operation<list_resources>(role::member);
  table["servers.read"] = server_operation<read_resource>(role::member);
  table["servers.reconnect"] = server_operation<reconnect_server>(role::member);
  table["servers.stopCopy"] = server_operation<stop_one_copy>(role::member);
  table["servers.logIn"] = server_operation<log_server_in>(role::member);
  table["servers.pasteRedirect"] = server_operation<paste_redirect>(role::member);
  table["servers.logOut"] = server_operation<log_server_out>(role::member);
}

}  // namespace troupe::cli
