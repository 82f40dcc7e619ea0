#pragma once

#include <set>
#include <unordered_map>

#include "api/gateway/relay/audit.hpp"
#include "api/gateway/relay/directory.hpp"
#include "protocol/serving/server_session.hpp"

namespace troupe::serving {

class relay;

/// Serves a scope: passes calls and events between the host's actors and each client's `relay`.
class hub final : public backend, private link_listener {
 public:
  hub(gateway_context& context, scope served, audit_trail::handler on_call,
      transports::thread_pool& pool);
  ~hub() override;

  std::shared_ptr<conversation> open(client_setup client,
                                     std::weak_ptr<conversation_sink> sink) override;
  bool has_server(std::string_view server) const override;
  void write_metrics(protocol::metrics_writer& out) const override;

  gateway_context& context() { return context_; }
  void warn(const std::string& text) override { link_->warn(text); }

  runtime_link& link() { return *link_; }
  server_directory& directory() { return directory_; }
  const scope& served() const { return served_; }

  /// Whether a modern request, of which there are many, should count as a client that attaches.
  bool is_visit_due();
  void leave(std::uint64_t id);

  /// Gives the ticket. `record` has all but the outcome and the duration.
  std::uint64_t forward(const scope& caller, protocol::call_id call, std::string server,
                        protocol::call_request request, protocol::relay_terms terms,
                        call_record record);
  void audit(call_record record);

  /// Counts a client in or out of those that want to hear of each resource.
  void follow(const std::set<protocol::owned_name>& added,
              const std::set<protocol::owned_name>& removed);

 private:
  struct forwarded_call {
    std::uint64_t client;
    protocol::call_id call;
    call_record record;
    protocol::time_point started;
  };

  void on_routes(server_routes routes) override { directory_.set_routes(std::move(routes)); }
  void on_events(const std::vector<actors::event>& events) override;
  void on_progress(std::uint64_t ticket, const progress& report) override;
  void on_log(std::uint64_t client, std::uint64_t ticket, const json_text& params) override;
  void on_question(std::uint64_t ticket, upstream_question question) override;
  void on_question_withdrawn(std::uint64_t ticket, std::uint64_t question) override;
  void on_ended(std::uint64_t ticket, result<json_text> outcome) override;

  std::shared_ptr<relay> find_client(std::uint64_t id) const;
  /// Null if the call has ended or its client has left.
  std::pair<std::shared_ptr<relay>, protocol::call_id> caller_of(std::uint64_t ticket) const;
  void conclude(forwarded_call& call, std::string_view outcome);

  gateway_context& context_;
  const scope served_;
  const std::unique_ptr<runtime_link> link_;
  server_directory directory_;
  audit_trail audit_;
  protocol::time_point next_visit_;
  std::unordered_map<std::uint64_t, std::weak_ptr<relay>> clients_;
  std::unordered_map<std::uint64_t, forwarded_call> calls_;
  std::map<std::string, std::map<std::string, std::size_t>> followers_;
};

}  // namespace troupe::serving
