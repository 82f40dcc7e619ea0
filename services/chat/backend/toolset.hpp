#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/chat_engine.hpp>
#include <troupe/config.hpp>

#include "actors/runtime/values.hpp"
#include "services/gateway/access.hpp"

namespace troupe::services {

class runtime;

/// One chat's tools: a scope on the supervised servers, its own instances of the in-process
/// servers, and a loopback gateway to each of those two groups. Every call may block, and so may
/// the destructor.
class chat_toolset {
 public:
  using call_sink = std::function<void(const call_record&)>;

  /// With `own_project`, the servers are that configuration's, under the supervisor of `owner`.
  /// `started_by` is as in `restricted_token::owner`.
  chat_toolset(const std::shared_ptr<runtime>& owner, chat_info chat, const std::string& started_by,
               std::optional<config> own_project, call_sink on_call,
               serving::elicitation_handler on_elicitation);
  ~chat_toolset();

  /// Brings `servers` up to date with the host's and the `offered` ones. Returns whether they have
  /// changed.
  result<bool> refresh(const config& configuration, const std::vector<server_config>& offered);

  const std::vector<chat_server>& servers() const { return servers_; }
  const std::string& token() const { return token_; }

 private:
  class endpoint;

  result<void> configure_endpoint(std::unique_ptr<endpoint>& part,
                                  const std::vector<server_config>& entries,
                                  const config& configuration);

  const chat_info chat_;
  const actors::client_identity identity_;
  const call_sink on_call_;
  const serving::elicitation_handler on_elicitation_;
  const std::string token_;
  const bool owns_source_;
  const std::shared_ptr<runtime> source_;
  /// The servers at the last refresh. An entry has only a name unless its server is in-process.
  std::optional<std::vector<server_config>> entries_;
  std::unique_ptr<endpoint> supervised_;
  std::unique_ptr<endpoint> instances_;
  std::vector<chat_server> servers_;
};

}  // namespace troupe::services
