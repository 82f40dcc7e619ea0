#include <troupe/cluster.hpp>

#include <algorithm>
#include <filesystem>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/json/array.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

std::string state_of(const node_info& node) {
  if (!node.up) return "down";
  return node.draining ? "draining" : "up";
}

std::string node_json(const node_info& node) {
  protocol::object_writer item;
  item.string("name", node.name)
      .string("address", node.address)
      .string("status", state_of(node))
      .raw("servers", protocol::array_of(node.servers));
  if (node.error) item.string("error", node.error->message);
  return item.str();
}

std::string nodes_json(const cluster_status& status) {
  return protocol::object_writer{}
      .raw("nodes", protocol::array_of(status.nodes, node_json))
      .integer("clientCount", static_cast<std::int64_t>(status.clients))
      .str();
}

std::string nodes_text(const cluster_status& status, const style& theme) {
  if (status.nodes.empty()) return "The coordinator's configuration has no \"nodes\".\n";
  std::size_t name_width = std::string_view{"NODE"}.size();
  std::size_t address_width = std::string_view{"ADDRESS"}.size();
  for (const auto& node : status.nodes) {
    name_width = std::max(name_width, node.name.size());
    address_width = std::max(address_width, node.address.size());
  }
  constexpr std::size_t status_width = 10;
  auto out = theme.dim(pad("NODE", name_width + 2) + pad("ADDRESS", address_width + 2) +
                       pad("STATUS", status_width) + "SERVERS") +
             '\n';
  for (const auto& node : status.nodes) {
    const auto state = pad(state_of(node), status_width);
    out += theme.bold(pad(node.name, name_width + 2)) + pad(node.address, address_width + 2);
    out += !node.up ? theme.red(state) : node.draining ? theme.yellow(state) : theme.green(state);
    out += (node.servers.empty() ? "-" : protocol::escape_line(join(node.servers, ", "))) + '\n';
    if (node.error) out += indent(protocol::escape_text(node.error->message), "  ", theme.columns);
  }
  return out;
}

result<int> init_members(command_context& current, const std::vector<std::string>& words) {
  if (words.size() < 2) return usage_error("usage: troupe cluster init DIR NAME...");
  const std::vector names(words.begin() + 1, words.end());
  if (const auto made = init_cluster(words.front(), names); !made) return made.error();
  std::vector<std::string> folders;
  folders.reserve(names.size());
  for (const auto& name : names) folders.push_back(std::filesystem::path{words.front()} / name);
  return current.succeed(
      protocol::object_writer{}.raw("members", protocol::array_of(folders)).str(),
      "Wrote " + protocol::escape_line(join(folders, ", ")) +
          ".\nGive each member its own folder, for --tls-dir. Keep ca-key.pem to "
          "yourself: it admits new members.\n");
}

/// Joins the cluster, unless this is a shell, which has its host already.
result<void> reach_cluster(command_context& current, const invocation& line) {
  if (current.where == command_source::shell) return {};
  if (!current.joins) return usage_error("name the coordinator with --join HOST:PORT");
  auto loaded = current.read_configuration();
  return loaded ? current.open(std::move(*loaded), line) : loaded.error();
}

result<int> revoke_member(command_context& current, const invocation& line,
                          const std::vector<std::string>& words) {
  if (words.size() != 2) return usage_error("usage: troupe cluster revoke DIR NAME");
  if (const auto reached = reach_cluster(current, line); !reached) return reached.error();
  const auto nodes =
      current.await(cluster{current.host()}.revoke(words[0], words[1]), "telling the members");
  if (!nodes) return nodes.error();
  auto told = *nodes;
  told.insert(told.begin(), "the coordinator");
  return current.succeed(
      protocol::object_writer{}
          .string("revoked", words[1])
          .raw("nodes", protocol::array_of(*nodes))
          .str(),
      "Revoked " + words[1] + ". Stored by: " + protocol::escape_line(join(told, ", ")) +
          ".\nAny other member learns of it when it next connects to one of them.\n");
}

result<int> run_cluster(command_context& current, const invocation& line) {
  const auto action = line.value("ACTION");
  const auto words = line.values("NAME");
  if (action == "init") return init_members(current, words);
  if (action == "revoke") return revoke_member(current, line, words);
  const bool only_looks = action == "status";
  if (words.size() != (only_looks ? 0 : 1))
    return usage_error("usage: troupe cluster " + action + (only_looks ? "" : " NODE"));
  if (const auto reached = reach_cluster(current, line); !reached) return reached.error();

  const cluster whole{current.host()};
  if (!only_looks) {
    const auto done =
        current.await(action == "drain" ? whole.drain(words[0]) : whole.resume(words[0]),
                      "waiting for the servers of " + words[0]);
    if (!done) return done.error();
  }
  const auto status = current.await(whole.status(), "asking the coordinator");
  if (!status) return status.error();
  current.succeed(nodes_json(*status), nodes_text(*status, current.screen.out_style()));
  for (const auto& node : status->nodes)
    if (action == "drain" && node.name == words[0] && !node.servers.empty())
      current.screen.warn("with no other candidate in reach, these stay: " +
                          protocol::escape_line(join(node.servers, ", ")));
  return only_looks && !std::ranges::all_of(status->nodes, &node_info::up) ? 1 : 0;
}

}  // namespace

command cluster_control() {
  return {
      .name = "cluster",
      .summary = "Set up a cluster, see its nodes, drain one, or revoke a member",
      .details =
          "init DIR NAME... writes each member's certificates to DIR/NAME. status exits with 1 if\n"
          "a node is down. drain NODE lets its calls finish and moves its servers, until resume "
          "NODE.\nrevoke DIR NAME shuts a member out for good, with the authority's key in DIR.",
      .parameters = {action_operand({"init", "status", "drain", "resume", "revoke"}),
                     {"NAME", "",
                      "For init and revoke, the folder and then the members; otherwise the node",
                      arity::repeated}},
      .needs = needs::nothing,
      .run = run_cluster};
}

}  // namespace troupe::cli::commands
