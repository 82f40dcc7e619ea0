#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <troupe/host.hpp>

#include "bench/scale/meter.hpp"

namespace troupe::bench {

/// One run with so many of something, and a folder for its store.
struct trial {
  long count;
  std::filesystem::path folder;
  meter& measured;
};

/// Servers of 20 tools each, which all start at once, are listed, get one call and stop.
void run_servers(const trial& run);
/// The tools of one server.
void run_tools(const trial& run);
/// Scopes that each make a call, see a second server arrive, and close.
void run_scopes(const trial& run);
/// HTTP sessions that each have a connection, list the tools and make a call, until a drain.
void run_sessions(const trial& run);
/// Events of one chat, half of them in one turn. One subscriber follows, and a second catches up.
void run_chat(const trial& run);
/// Tokens that are set twice. Only the last is used.
void run_tokens(const trial& run);
/// People who each have a token and a session.
void run_people(const trial& run);
/// Resources of one server, each read through a gateway. The timed call is a read too.
void run_resources(const trial& run);
/// Resources that a gateway's client subscribes to, one after the other or with one listen.
void run_subscriptions(const trial& run);
void run_listen(const trial& run);
/// Chats that each take a turn.
void run_chats(const trial& run);
/// Turns of one chat, each with a file that has changed.
void run_checkpoints(const trial& run);

/// An entry for the echo server beside this program.
server_config echo_entry(std::string name, long tools = 2);
/// Returns once its servers have connected. Throws if one has not.
host start_host(const trial& run, std::vector<server_config> servers);

}  // namespace troupe::bench
