// Servers, tools and scopes, through the library.

#include <optional>
#include <set>
#include <stdexcept>

#include "bench/scale/kinds.hpp"

namespace troupe::bench {
namespace {

void call_echo(const trial& run, const scope& caller, const std::string& server) {
  run.measured.echo([&](const std::string& arguments) {
    const auto reply =
        caller.call("mcp__" + server + "__echo", json_text::parse(arguments).value()).get();
    return reply ? std::string{reply->raw.text()} : reply.error().message;
  });
}

std::string server_name(long number) {
  return "server" + std::to_string(number);
}

/// The tools must be exactly those of so many servers.
void check_tools(const trial& run, const scope& viewer, long servers, long tools_each) {
  std::set<std::string> missing;
  for (long server = 0; server < servers; ++server) {
    const auto prefix = "mcp__" + server_name(server) + "__";
    missing.insert({prefix + "echo", prefix + "blob"});
    for (long dummy = 0; dummy < tools_each - 2; ++dummy)
      missing.insert(prefix + "dummy_" + std::to_string(dummy));
  }
  bool expected = true;
  for (const auto& listed : viewer.tools()) expected = missing.erase(listed.name) == 1 && expected;
  run.measured.check(expected && missing.empty(), "the list of tools is wrong");
}

void run_catalog(const trial& run, long servers, long tools_each) {
  std::optional<host> runtime;
  run.measured.build_up([&] {
    std::vector<server_config> entries;
    entries.reserve(servers);
    for (long each = 0; each < servers; ++each)
      entries.push_back(echo_entry(server_name(each), tools_each));
    const auto caller = runtime.emplace(start_host(run, std::move(entries))).main_scope();
    check_tools(run, caller, servers, tools_each);
    for (long each = 0; each < servers; ++each) call_echo(run, caller, server_name(each));
  });
  run.measured.time_calls([&, caller = runtime->main_scope(), server = server_name(servers / 2)] {
    call_echo(run, caller, server);
  });
  run.measured.tear_down([&] { runtime.reset(); });
}

}  // namespace

server_config echo_entry(std::string name, long tools) {
  static const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("bench-echo-server");
  return {
      .name = std::move(name), .command = program, .args = {"--tools", std::to_string(tools - 2)}};
}

host start_host(const trial& run, std::vector<server_config> servers) {
  const auto wanted = servers.size();
  config configuration;
  configuration.servers = std::move(servers);
  configuration.project_dir = run.folder;
  host runtime{std::move(configuration), {.store = run.folder / "store.db"}};
  if (runtime.wait_ready({.wait_for_retries = false}).get().value().connected.size() == wanted)
    return runtime;
  const auto all = runtime.servers().get();
  for (const auto& server : all.value())
    if (server.error) throw std::runtime_error(server.error->message);
  throw std::runtime_error("a server has not connected");
}

void run_servers(const trial& run) {
  run_catalog(run, run.count, 20);
}

void run_tools(const trial& run) {
  run_catalog(run, 1, run.count);
}

void run_scopes(const trial& run) {
  const auto server = server_name(0);
  std::optional runtime{start_host(run, {echo_entry(server)})};
  std::vector<scope> scopes;
  run.measured.build_up([&] {
    for (long each = 0; each < run.count; ++each)
      call_echo(run, scopes.emplace_back(runtime->open_scope("agent" + std::to_string(each))),
                server);
    runtime->connect(echo_entry(server_name(1))).get().value();
    for (const auto& each : scopes) check_tools(run, each, 2, 2);
  });
  run.measured.time_calls([&] { call_echo(run, scopes[scopes.size() / 2], server); });
  run.measured.tear_down([&] {
    for (const auto& each : scopes) each.close();
    scopes.clear();
    runtime.reset();
  });
}

}  // namespace troupe::bench
