#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <troupe/config.hpp>

#include "protocol/http/network.hpp"

namespace troupe::protocol {

/// When a token needs attention, by the wall clock, which runs on while the machine sleeps. Each
/// is the time since 1970, and unset if it never comes.
struct token_times {
  std::optional<std::chrono::milliseconds> renew_at;
  std::optional<std::chrono::milliseconds> expires_at;
};

/// What it takes to get a server's token. Transports have no use for it.
struct oauth_parameters {
  /// False if the server has credentials of another kind.
  bool applies = false;
  oauth_config config;
  std::string client_name;
  std::chrono::milliseconds connect_timeout{0};
  std::size_t header_bytes = 0;
  /// Whether each person at a gateway logs in as themselves.
  bool is_personal = false;
  /// The person whose login is used, or 0 for the host's.
  std::uint64_t owner = 0;
  /// Whether the URL is a gateway's identity provider, and not an MCP server.
  bool is_identity_provider = false;
};

/// An access token as the store had it. All is empty if there is none.
struct bearer {
  std::string token;
  token_times times;
  /// Changes with each login or logout, and `version` with each refresh as well.
  std::string login;
  std::string version;
  /// The key, in PEM, that the token is bound to; empty without DPoP.
  std::string dpop_key;

  /// The value of `Authorization`.
  std::string header() const { return (dpop_key.empty() ? "Bearer " : "DPoP ") + token; }
};

/// The limits that the keeper puts on a child.
struct confinement {
  /// All that the child may reach, in absolute paths without links. Each list is sorted.
  std::optional<sandbox_config> sandbox;
  /// One of the sandbox's `write` folders, which the keeper creates; empty if there is none.
  std::string cache;
  /// The folder of the user's npm that appears in `cache`, but does not change; or empty.
  std::string npm_downloads;
  /// In bytes; 0 for none.
  std::size_t memory_limit = 0;
};

/// A server's entry with every variable and credential filled in: what a transport needs.
struct launch {
  transport_kind transport = transport_kind::stdio;
  /// Looked up on the `PATH` of `environment`, or relative to `cwd` if it has a slash.
  std::string command;
  std::vector<std::string> args;
  /// Absolute.
  std::string cwd;
  /// The child's whole environment.
  string_map environment;
  std::string url;
  /// With `Authorization`, if there is a token.
  string_map headers;
  /// Values that must not appear in any message or log.
  std::vector<std::string> secrets;
  /// What the child was not given, in lines to add to the message if it fails to start.
  std::string withheld_note;
  /// Equal for a process and the one that replaces it. The server actor sets it.
  std::string lineage;
  network_policy network;
  token_times token;
  oauth_parameters oauth;
  /// A descriptor that is readable once the child must stop, or -1. The server actor sets it last.
  int lease = -1;
  /// Absolute paths and URIs, for a server whose roots are not a client's.
  std::vector<std::string> roots;
  /// Differs if the entry's commands or files gave other values. Empty if it has none.
  std::string credentials_digest;
  /// If set, a remote connection ends rather than open a new session, so that the loss of the old
  /// one is reported. The server actor sets it.
  bool session_holds_state = false;
  /// See `bearer::dpop_key`.
  std::string dpop_key;
  confinement confined;
};

/// A server's refusal of the credentials that it was sent.
struct challenge {
  /// 401 or 403.
  int status = 0;
  std::string www_authenticate;
  /// The refused value of `Authorization`; empty if there was none.
  std::string authorization;
  /// Whether the credentials had just been renewed for this very request.
  bool repeated = false;

  bool operator==(const challenge&) const = default;
};

}  // namespace troupe::protocol
