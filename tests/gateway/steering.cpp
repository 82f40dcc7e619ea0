// Readiness, administration, changed entries and the audit of refusals, on a running gateway.

#include <csignal>

#include "tests/gateway/support/served.hpp"

using namespace troupe::test;

namespace {

std::string bearing(const std::string& token) {
  return "Authorization: Bearer " + token + "\r\n";
}

struct steered : served {
  steered() {
    write("tokens",
          "root name=root admin\nprom name=prom metrics\nada name=ada\nbob name=bob\n"
          "reader name=reader allow=a__echo\n");
  }

  http_reply get(const std::string& target, const std::string& headers = {}) const {
    wire_client client{port};
    client.request("GET", target, headers);
    return client.read_reply();
  }

  bool comes_to(int readiness) const {
    return eventually([&] { return get("/readyz").status == readiness; });
  }

  bool comes_to_measure(const std::string& line) const {
    return eventually(
        [&] { return !lacks(get("/metrics", bearing("prom")).body, '\n' + line + '\n'); });
  }

  void serve_with_tokens() {
    serve_http({"--token-file", "tokens"});
    CAF_REQUIRE(comes_to(200));
  }

  auto administer(std::vector<std::string> words, const std::string& token = "root") const {
    words.insert(words.begin(), TROUPE_BIN_DIR "/troupe");
    words.insert(words.end(), {"--gateway", "http://127.0.0.1:" + std::to_string(port) + "/mcp"});
    return run(
        command{.argv = words,
                .env = {{"TROUPE_HOME", path() / "elsewhere"}, {"TROUPE_ADMIN_TOKEN", token}},
                .cwd = path()});
  }

  http_reply call_as(const std::string& token, const std::string& tool) const {
    return mcp_client{port, true, "/mcp", bearing(token)}.call(tool);
  }

  /// Empty if the call fails.
  std::string pid_for(const std::string& token) const {
    return at(call_as(token, "a__pid").body, "result/content/0/text");
  }

  void reload() {
    program->signal(SIGHUP);
    program->wait_for_error("reloaded the configuration");
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(steering_tests, steered)

CAF_TEST(the gateway is ready once every first attempt has ended and any server is usable) {
  configure(faulty("a") + ',' + faulty("slow", ",'--gate','open','--exit','1'"));
  serve_http();
  program->wait_for_error("a: connected");
  CHECK_CONTAINS(get("/readyz").body, "starting");
  CAF_CHECK_EQUAL(get("/healthz").status, 200);
  write("open", "");
  CAF_CHECK(comes_to(200));
  CAF_CHECK_EQUAL(get("/readyz", "Host: probe.example\r\n").status, 200);
  configure(faulty("slow", ",'--exit','1'"));
  CAF_CHECK(eventually([&] { return get("/readyz").body == "no server is usable\n"; }));
  CAF_CHECK_EQUAL(metric("troupe_ready"), "0");
}

CAF_TEST(a required server keeps the gateway unready and probes alone bring it back) {
  configure(faulty("a") + ",'late':{'command':'" + (path() / "late").string() +
                "','required':true}," + faulty("off", {}, ",'required':true,'enabled':false"),
            {}, ",'reconnect':{'trialGapMs':1}");
  serve_http({"--token-file", "tokens"});
  CAF_CHECK(eventually([&] { return get("/readyz").body == "a required server is not usable\n"; }));
  std::filesystem::create_symlink(TROUPE_BIN_DIR "/faulty-server", path() / "late");
  CAF_CHECK(comes_to(200));
}

CAF_TEST(making a server required does not restart it) {
  configure(faulty("a"));
  serve_with_tokens();
  const auto before = pid_for("ada");
  configure(faulty("a", {}, ",'required':true"));
  reload();
  CAF_CHECK_EQUAL(pid_for("ada"), before);
}

CAF_TEST(an administrator lists and reads and restarts and stops the copies of all people) {
  configure(faulty("a", ",'--stderr','good morning'"));
  serve_with_tokens();
  const auto of_ada = pid_for("ada");
  const auto of_bob = pid_for("bob");
  CHECK_JSON(administer({"list", "--json"}).out,
             "'name':'a','transport':'stdio','status':'connected'");
  const auto copies = administer({"ps", "--json"}).out;
  CHECK_JSON(copies, "'people':['ada'],'pid':" + of_ada + ",'memoryBytes':");
  CHECK_JSON(copies, "'people':['bob'],'pid':" + of_bob + ",'memoryBytes':");
  CHECK_CONTAINS(administer({"ps"}).out, of_bob);
  CHECK_CONTAINS(administer({"logs", "a"}).out, "used by bob\n");
  CHECK_CONTAINS(administer({"logs", "a"}).out, "good morning");

  CAF_CHECK_EQUAL(administer({"ps", "--stop", at(copies, "copies/1/copy")}).status, 0);
  CAF_CHECK(eventually([&] { return !pid_for("bob").empty() && pid_for("bob") != of_bob; }));
  CAF_CHECK_EQUAL(pid_for("ada"), of_ada);
  CHECK_CONTAINS(administer({"reconnect", "a"}).out, "connected");
  CAF_CHECK(eventually([&] { return !pid_for("ada").empty() && pid_for("ada") != of_ada; }));
  CAF_CHECK(wait_for("audit",
                     "'client':'root','request':'POST "
                     "/admin/servers/a/reconnect','status':200,'address':'127.0.0.1'"));

  const auto audit = read("audit");
  CHECK_CONTAINS(audit, "GET /admin/copies/1/log");
  CAF_CHECK_EQUAL(audit.find("/copies/1/log"), audit.rfind("/copies/1/log"));

  CHECK_CONTAINS(administer({"reconnect", "no/such"}).err, "no/such");
  CAF_CHECK_NOT_EQUAL(administer({"logs", "nobody"}).status, 0);
  CHECK_CONTAINS(administer({"ps", "--stop", "999"}).err, "has no copy 999");
  CAF_CHECK_EQUAL(get("/admin/copies/x/log", bearing("root")).status, 404);
}

CAF_TEST(each right opens only its own routes) {
  configure(faulty("a"));
  serve_with_tokens();
  for (const std::string token : {"ada", "prom", "reader"})
    CHECK_CONTAINS(administer({"reconnect", "a"}, token).err, "needs a token that has `admin`");
  CHECK_CONTAINS(administer({"list"}, "wrong").err, "not valid");
  CHECK_CONTAINS(administer({"list"}, "").err, "TROUPE_ADMIN_TOKEN");
  for (const std::string token : {"root", "prom"}) {
    CAF_CHECK_EQUAL(get("/metrics", bearing(token)).status, 200);
    CHECK_CONTAINS(call_as(token, "a__pid").body, "unknown tool");
  }
  CAF_CHECK_EQUAL(get("/metrics", bearing("reader")).status, 403);
  write("tokens", "root name=root metrics\n");
  CAF_CHECK(eventually([&] { return get("/admin/servers", bearing("root")).status == 403; }));
}

CAF_TEST(a gateway without tokens has no administrator) {
  configure(faulty("a"));
  serve_http();
  CAF_CHECK_EQUAL(get("/admin/servers").status, 403);
}

CAF_TEST(a token is added with the rights of an operator and with no tools unless it asks) {
  const auto add = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {std::string{TROUPE_BIN_DIR} + "/troupe", "token", "--token-file",
                                 "new", "--json"});
    return run(command{.argv = words, .env = {{"TROUPE_HOME", path()}}, .cwd = path()}).out;
  };
  add({"add", "one", "--admin"});
  add({"add", "two", "--metrics", "--allow", "*"});
  CHECK_JSON(add({"list"}), "'allow':[],'chat':false,'admin':true,'metrics':false");
  CHECK_JSON(add({"list"}), "'allow':['*'],'chat':false,'admin':false,'metrics':true");
}

CAF_TEST(a changed entry takes over only once it has connected) {
  configure(faulty("a"));
  serve_with_tokens();
  const auto before = pid_for("ada");
  configure(faulty("a", ",'--gate','open'"));
  CAF_REQUIRE(wait_for("a", "start ", 2));
  CAF_CHECK_EQUAL(pid_for("ada"), before);
  CAF_CHECK(!pid_for("bob").empty());
  CAF_CHECK_EQUAL(get("/readyz").status, 200);
  write("open", "");
  CAF_CHECK(eventually([&] {
    const auto now = pid_for("ada");
    CAF_CHECK(!now.empty());
    return now != before;
  }));
  CAF_CHECK(wait_for("a", "end of input", 2));
}

CAF_TEST(a changed entry that fails is reported and leaves the healthy server serving) {
  write("a.env", "NAME=value\n");
  const auto with_file = ",'envFile':'" + (path() / "a.env").string() + "'";
  configure(faulty("a", {}, with_file));
  serve_with_tokens();
  const auto before = pid_for("ada");
  configure(faulty("a", ",'--exit','7'", with_file));
  program->wait_for_error("keeping its earlier entry");
  CAF_CHECK(comes_to_measure("troupe_server_change_failed{server='a'} 1"));
  reload();
  CAF_CHECK_EQUAL(pid_for("ada"), before);
  CAF_CHECK(!pid_for("bob").empty());
  const auto listed = administer({"list"});
  CAF_CHECK_EQUAL(listed.status, 1);
  CHECK_CONTAINS(listed.out, "it runs on its earlier entry");
  CHECK_CONTAINS(listed.out, "status 7");

  configure(faulty("a", {}, with_file));
  CAF_CHECK(comes_to_measure("troupe_server_change_failed{server='a'} 0"));
  CAF_CHECK_EQUAL(pid_for("ada"), before);
  CAF_CHECK_EQUAL(administer({"list"}).status, 0);
}

CAF_TEST(a reload tries a failed change again) {
  configure(faulty("a"));
  serve_with_tokens();
  const auto before = pid_for("ada");
  configure("'a':{'command':'" + (path() / "late").string() + "'}");
  CAF_REQUIRE(comes_to_measure("troupe_server_change_failed{server='a'} 1"));
  std::filesystem::create_symlink(TROUPE_BIN_DIR "/faulty-server", path() / "late");
  reload();
  CAF_CHECK(eventually([&] { return pid_for("ada") != before; }));
  CAF_CHECK(comes_to_measure("troupe_server_change_failed{server='a'} 0"));
}

CAF_TEST(a change that may take a right away never waits for a start) {
  for (const std::string fields : {",'disabledTools':['pid']", ",'disabledtools':['pid']",
                                   ",'roots':[]", ",'inheritEnv':false", ",'enabled':false"}) {
    configure(faulty("a"));
    serve_with_tokens();
    CAF_REQUIRE(!pid_for("ada").empty());
    // The first change is held back, and must not shield the server from the second.
    configure(faulty("a", ",'--exit','7'"));
    CAF_REQUIRE(comes_to_measure("troupe_server_change_failed{server='a'} 1"));
    configure(faulty("a", ",'--exit','7'", fields));
    CAF_CHECK(eventually([&] { return pid_for("ada").empty(); }));
    CAF_CHECK(comes_to_measure("troupe_server_change_failed{server='a'} 0"));
  }
}

CAF_TEST(roots that the settings take away end the wait too) {
  configure(faulty("a"));
  serve_with_tokens();
  configure(faulty("a", ",'--exit','7'"), {}, ",'roots':[]");
  CAF_CHECK(comes_to(503));
}

CAF_TEST(a changed entry that is not trusted stops its server at once) {
  const auto in_project = [&](std::vector<std::string> words) {
    words.insert(words.begin(), TROUPE_BIN_DIR "/troupe");
    return run(command{.argv = words, .env = {{"TROUPE_HOME", path()}}, .cwd = path()}).status;
  };
  configure("");
  write(".mcp.json", q("{'mcpServers':{" + faulty("a") + "}}"));
  CAF_REQUIRE_EQUAL(in_project({"trust", "--yes"}), 0);
  serve_with_tokens();
  CAF_REQUIRE(!pid_for("ada").empty());
  write(".mcp.json", q("{'mcpServers':{" + faulty("a", ",'--gate','never'") + "}}"));
  CAF_CHECK(comes_to(503));
  CHECK_CONTAINS(call_as("ada", "a__pid").body, "untrusted");
}

CAF_TEST(a server that can run only once is replaced by reconnect or at once if its entry says so) {
  const auto locking = [&](const std::string& tools, const std::string& fields = {}) {
    configure(faulty("a", ",'--lock','lock','--tools','" + tools + "'", fields));
  };
  locking("1");
  serve_with_tokens();
  locking("2");
  CAF_REQUIRE(comes_to_measure("troupe_server_change_failed{server='a'} 1"));
  CAF_CHECK_EQUAL(administer({"reconnect", "a"}).status, 0);
  CHECK_JSON(call_as("ada", "a__tool_1").body, "'text':'tool_1'");
  locking("3", ",'share':'project'");
  CAF_CHECK(
      eventually([&] { return !lacks(call_as("ada", "a__tool_2").body, "'text':'tool_2'"); }));
  locking("4", ",'share':'project'");
  CAF_CHECK(
      eventually([&] { return !lacks(call_as("ada", "a__tool_3").body, "'text':'tool_3'"); }));
}

CAF_TEST(only tools that a server has listed and a token allows become labels) {
  configure(faulty("a") + ",'down':{'command':'/nowhere'}");
  serve_with_tokens();
  call_as("ada", "a__fail");
  for (const auto* tool : {"a__invented", "down__invented", "invented"}) call_as("ada", tool);
  call_as("reader", "a__pid");
  CAF_CHECK(
      comes_to_measure("troupe_tool_calls_total{server='a',tool='fail',outcome='tool_error'} 1"));
  CAF_CHECK(comes_to_measure("troupe_tool_call_duration_seconds_count{server='a',tool='fail'} 1"));
  CAF_CHECK(comes_to_measure("troupe_tool_calls_total{server='a',tool='',outcome='denied'} 1"));
  CAF_CHECK(lacks(get("/metrics", bearing("prom")).body, "invented"));
}

CAF_TEST(reloads that fail are counted by their subject) {
  configure(faulty("a"));
  serve_with_tokens();
  const auto failures = [&](const std::string& subject) {
    return !lacks(get("/metrics", bearing("prom")).body, "{subject='" + subject + "'} 0\n")
               ? "none"
               : "some";
  };
  CAF_CHECK_EQUAL(failures("configuration"), std::string{"none"});
  write("mcp.json", "");
  CAF_CHECK(eventually([&] { return failures("configuration") == std::string{"some"}; }));
  CAF_CHECK_EQUAL(failures("tokens"), std::string{"none"});
  write("tokens", "prom metrics\nwrong line\n");
  CAF_CHECK(eventually([&] { return failures("tokens") == std::string{"some"}; }));
  CAF_CHECK_EQUAL(failures("certificate"), std::string{"none"});
}

CAF_TEST(files are followed through the links that a kubelet swaps) {
  namespace fs = std::filesystem;
  const auto volume = path() / "volume";
  const auto publish = [&](const std::string& version, const std::string& server) {
    write("volume/" + version + "/mcp.json", q("{'mcpServers':{" + faulty(server) + "}}"));
    write("volume/" + version + "/tokens", server + "-token admin\n");
    fs::create_directory_symlink(version, volume / "..data_tmp");
    fs::rename(volume / "..data_tmp", volume / "..data");
  };
  publish("..1", "a");
  for (const std::string file : {"mcp.json", "tokens"})
    fs::create_symlink("..data/" + file, volume / file);
  serve_http({"--config", volume / "mcp.json", "--token-file", volume / "tokens"});
  CAF_REQUIRE(comes_to(200));
  std::string earlier = "..1";
  for (const std::string server : {"b", "c"}) {
    publish(".." + server, server);
    fs::remove_all(volume / std::exchange(earlier, ".." + server));
    CAF_CHECK(eventually([&] {
      return !lacks(get("/admin/servers", bearing(server + "-token")).body,
                    "'name':'" + server + "'");
    }));
  }
  CAF_CHECK_EQUAL(get("/admin/servers", bearing("a-token")).status, 401);
}

CAF_TEST(refusals are audited with their address and without secrets) {
  configure(faulty("a"), ",'callsPerSecond':1");
  serve_with_tokens();
  get("/mcp?key=private", bearing("private") + "X-Forwarded-For: 192.0.2.1\r\n");
  CAF_CHECK(wait_for("audit",
                     "'request':'GET /mcp','status':401,'reason':'the token is not "
                     "valid','address':'127.0.0.1'}"));
  get("/metrics", bearing("reader"));
  CAF_CHECK(wait_for("audit", "'client':'reader','request':'GET /metrics','status':403"));
  get("/mcp", "X-Large: " + std::string(70'000, 'x') + "\r\n");
  CAF_CHECK(wait_for("audit", "'status':431"));
  CAF_CHECK(eventually([&] {
    call_as("ada", "a__pid");
    return call_as("ada", "a__pid").status == 429;
  }));
  CAF_CHECK(wait_for("audit",
                     "'client':'ada','request':'POST /mcp','status':429,'reason':'over the limit"));
  CAF_CHECK(lacks(read("audit"), "private"));

  configure(faulty("a"), ",'trustedProxies':['127.0.0.0/8']");
  reload();
  mcp_client proxied{port, true, "/mcp",
                     bearing("reader") + "X-Forwarded-For: 192.0.2.1, 192.0.2.2\r\n"};
  proxied.call("a__pid");
  CAF_CHECK(wait_for("audit", "'outcome':'denied','durationMs':0.000,'address':'192.0.2.2'}"));
}

CAF_TEST(a flood without a token writes few lines and hides no refusal of a known client) {
  configure(faulty("a"));
  serve_with_tokens();
  wire_client flood{port};
  for (int count = 0; count < 200; ++count) {
    flood.request("GET", "/mcp/" + std::string(5'000, 'x'));
    CAF_REQUIRE_EQUAL(flood.read_reply().status, 401);
  }
  get("/metrics", bearing("reader"));
  program->signal(SIGTERM);
  CAF_CHECK_EQUAL(program->wait().status, 0);
  const auto audit = read("audit");
  CHECK_JSON(audit, "'client':'reader'");
  CHECK_JSON(audit, "'skippedRefusals':");
  CAF_CHECK_LESS(audit.size(), 20'000U);
}

CAF_TEST_FIXTURE_SCOPE_END()
