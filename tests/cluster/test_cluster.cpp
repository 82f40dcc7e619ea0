#include "tests/cluster/test_cluster.hpp"

#include <csignal>

#include "protocol/json/writer.hpp"

namespace troupe::test {
namespace {

std::string json_list(const words& items) {
  std::string out;
  for (const auto& item : items)
    out.append(out.empty() ? "" : ",").append(protocol::json_string(item));
  return '[' + out + ']';
}

std::string write_of(const test_cluster& cluster, const std::string& text) {
  return "{'file':'" + (cluster.dir.path() / "written").string() + "','text':'" + text + '\'';
}

std::size_t times_written(const test_cluster& cluster, const std::string& text) {
  const auto all = '\n' + cluster.dir.read("written");
  const auto line = '\n' + text + '\n';
  std::size_t count = 0;
  for (auto at = all.find(line); at != std::string::npos; at = all.find(line, at + 1)) ++count;
  return count;
}

}  // namespace

test_cluster::test_cluster() : setup(config_of("hub")) {
  init_cluster(dir.path() / "tls", {"hub", "a", "b", "guest"}).value();
  for (const auto* member : {"hub", "a", "b"})
    addresses[member] = "127.0.0.1:" + ports_[member].number();
  setup.settings.shutdown_grace = milliseconds{100};
  dir.write("empty.json", "{}");
}

test_cluster::~test_cluster() {
  hosts_.clear();
  // Keepers stop their servers only after the folder is gone otherwise.
  std::vector<pid_t> others;
  for (const auto& [member, program] : processes_)
    for (const auto pid : descendants(program->pid())) others.push_back(pid);
  processes_.clear();
  for (const auto pid : others) static_cast<void>(wait_gone(pid));
}

config test_cluster::config_of(const std::string& member) const {
  return {.project_dir = dir.path(),
          .environment = string_map{{"PATH", "/usr/bin:/bin"},
                                    {"WHERE", member},
                                    {"TROUPE_HOME", dir.path() / ("home-" + member)}}};
}

server_config& test_cluster::add(const std::string& name, words nodes, const words& flags) {
  words args{
      "-c",
      R"(exec 9>>"$0.lock"; flock -n 9 || [ $(cat "$0.place") = $WHERE ] || echo "$0" >>overlaps
                echo $WHERE >"$0.place"; exec "$@")",
      name, TROUPE_BIN_DIR "/faulty-server"};
  args.insert(args.end(), flags.begin(), flags.end());
  return setup.servers.emplace_back(server_config{
      .name = name, .command = "sh", .args = std::move(args), .node = std::move(nodes)});
}

command test_cluster::troupe(const std::string& member, const words& arguments) const {
  command line{{TROUPE_BIN_DIR "/troupe"},
               {{"TROUPE_HOME", dir.path() / ("home-" + member)}, {"WHERE", member}},
               {},
               dir.path()};
  if (!member.empty()) line.argv.insert(line.argv.end(), {"--tls-dir", tls(member)});
  line.argv.insert(line.argv.end(), arguments.begin(), arguments.end());
  return line;
}

outcome test_cluster::run_joined(words arguments) const {
  arguments.insert(arguments.begin(), {"--join", addresses.at("hub")});
  return run(troupe("guest", arguments));
}

process& test_cluster::run_node(const std::string& name, const words& before) {
  auto line = troupe(name, {"node", "--listen", addresses.at(name)});
  line.argv.insert(line.argv.begin(), before.begin(), before.end());
  auto& started = *(processes_[name] = std::make_unique<process>(line));
  started.wait_for_error("Node listening at " + addresses.at(name));
  return started;
}

process& test_cluster::run_coordinator() {
  protocol::object_writer servers;
  for (const auto& entry : setup.servers)
    servers.raw(entry.name, protocol::object_writer{}
                                .string("command", entry.command)
                                .raw("args", json_list(entry.args))
                                .raw("node", entry.node.empty() ? "" : json_list(entry.node))
                                .str());
  const auto file = dir.write(
      "hub.json", protocol::object_writer{}
                      .raw("mcpServers", servers.str())
                      .raw("nodes", protocol::object_writer{}
                                        .string("a", addresses.at("a"))
                                        .string("b", addresses.at("b"))
                                        .str())
                      .integer("shutdownGraceMs", setup.settings.shutdown_grace.count())
                      .raw("cluster", protocol::object_writer{}
                                          .integer("leaseMs", setup.settings.cluster.lease.count())
                                          .str())
                      .str());
  auto& started =
      *(processes_["hub"] = std::make_unique<process>(
            troupe("hub", {"--config", file, "serve", "--cluster-listen", addresses.at("hub")})));
  started.wait_for_error("Coordinating the cluster at " + addresses.at("hub"));
  return started;
}

host& test_cluster::keep(const std::string& member, result<host> opened) {
  return hosts_.insert_or_assign(member, std::move(opened).value()).first->second;
}

host& test_cluster::open_node(const std::string& name, words allowed) {
  return keep(name,
              start_node(config_of(name), {tls(name), addresses.at(name), std::move(allowed)}));
}

host& test_cluster::open_coordinator(host_options options) {
  setup.settings.nodes = {{"a", addresses.at("a")}, {"b", addresses.at("b")}};
  return keep("hub",
              start_coordinator(setup, {tls("hub"), addresses.at("hub")}, std::move(options)));
}

host& test_cluster::open_client(host_options options, const std::string& name) {
  return keep(
      name, join_cluster(config_of(name), {tls("guest"), addresses.at("hub")}, std::move(options)));
}

pending<tool_result> begin_call(const host& caller, const std::string& server,
                                const std::string& tool, const std::string& arguments) {
  return caller.main_scope().call(tool_id{server, tool}, json_text::parse(q(arguments)).value());
}

std::string text_of(const pending<tool_result>& call) {
  if (!call.wait_for(patience)) return "no answer";
  const auto answer = call.get();
  if (answer) return answer->text();
  CAF_MESSAGE(answer.error().message);
  return std::string{to_string(answer.error().code)} + ' ' +
         std::string{to_string(answer.error().delivery)};
}

std::string where_is(const host& caller, const std::string& server) {
  return text_of(begin_call(caller, server, "env", "{'name':'WHERE'}"));
}

std::string pid_of(const host& caller, const std::string& server) {
  return text_of(begin_call(caller, server, "pid"));
}

bool comes_to(host& watcher, const std::string& server, server_status status,
              const std::string& node) {
  counter seen;
  const auto listening = watcher.on_status([&](const server_info& info) {
    if (info.name == server && info.status == status && (node.empty() || info.node == node))
      seen.add();
  });
  return seen.reaches(1);
}

pending<tool_result> hanging_write(const test_cluster& cluster, const host& caller,
                                   const std::string& server, const std::string& text) {
  auto call = begin_call(caller, server, "write", write_of(cluster, text) + ",'hang':true}");
  CAF_REQUIRE(wait_for_text(cluster.dir.path() / "written", text + '\n'));
  return call;
}

writer::writer(const test_cluster& cluster, const host& caller, std::string server)
    : cluster_(cluster), thread_([this, &caller, server = std::move(server)] {
        // Several at once, so that some are always on their way.
        constexpr milliseconds pace{25};
        std::size_t seen = 0;
        for (; !stopping_; std::this_thread::sleep_for(pace)) {
          for (; seen < calls_.size() && calls_[seen].ready(); ++seen)
            if (calls_[seen].get()) successes_.add();
          calls_.push_back(begin_call(caller, server, "write",
                                      write_of(cluster_, std::to_string(calls_.size())) + '}'));
          calls_.back().then([answers = answers_](const result<tool_result>&) { answers->add(); });
        }
      }) {}

void writer::stop() {
  stopping_ = true;
  if (thread_.joinable()) thread_.join();
}

void writer::check() {
  stop();
  CAF_REQUIRE(answers_->reaches(static_cast<int>(calls_.size())));
  std::string wrong;
  for (std::size_t number = 0; number < calls_.size(); ++number) {
    const auto answer = calls_[number].get();
    const auto times = times_written(cluster_, std::to_string(number));
    const bool may_have_run = !answer && answer.error().delivery == delivery::may_have_run;
    if (may_have_run ? times > 1 : times != (answer ? 1U : 0U))
      wrong.append(std::to_string(number)) += ' ';
  }
  CAF_CHECK_EQUAL(wrong, "");
  CAF_CHECK_EQUAL(answers_->count(), static_cast<int>(calls_.size()));
  CAF_CHECK_EQUAL(cluster_.dir.read("overlaps"), "");
}

}  // namespace troupe::test
