#include "bench/library/small_cluster.hpp"

#include <troupe/cluster.hpp>

#include "protocol/json/writer.hpp"

namespace troupe::bench {
namespace {

std::string on_loopback(const test::reserved_port& port) {
  return "127.0.0.1:" + port.number();
}

}  // namespace

small_cluster::small_cluster(const config& configuration) {
  using protocol::object_writer;
  init_cluster(dir_.path(), {"caller", "coordinator", "node"}).value();
  const auto& entry = configuration.servers.at(0);
  std::string args;
  for (const auto& word : entry.args)
    args.append(args.empty() ? "" : ",").append(protocol::json_string(word));
  const auto server = object_writer{}
                          .string("command", entry.command)
                          .raw("args", '[' + args + ']')
                          .string("node", "node")
                          .str();
  const auto file = dir_.write(
      "mcp.json", object_writer{}
                      .raw("mcpServers", object_writer{}.raw(entry.name, server).str())
                      .raw("nodes", object_writer{}.string("node", on_loopback(node_port_)).str())
                      .str());
  constexpr auto program = TROUPE_BIN_DIR "/troupe";
  const auto member = [&](const std::string& name, std::vector<std::string> words) {
    words.insert(words.begin(), {program, "--config", file, "--tls-dir", dir_.path() / name});
    return test::command{std::move(words), {{"TROUPE_HOME", dir_.path() / name}}};
  };
  node_.emplace(member("node", {"node", "--listen", on_loopback(node_port_)}))
      .wait_for_error("listening");
  coordinator_
      .emplace(member("coordinator", {"serve", "--cluster-listen", on_loopback(coordinator_port_)}))
      .wait_for_error("Coordinating");
}

host small_cluster::join() const {
  return join_cluster({}, {dir_.path() / "caller", on_loopback(coordinator_port_)}).value();
}

}  // namespace troupe::bench
