#include "services/gateway/gateway_service.hpp"

#include <malloc.h>

#include <algorithm>
#include <system_error>

#include "protocol/gateway/sign_on.hpp"
#include "protocol/gateway/translate.hpp"
#include "services/gateway/sessions/session_manager.hpp"
#include "services/gateway/tracing/call_tracer.hpp"

namespace troupe::serving {
namespace {

using namespace std::chrono_literals;

error is_draining() {
  return {errc::cancelled, "the gateway is shutting down"};
}

}  // namespace

std::string draining_response(std::string_view id) {
  const auto refused = protocol::rpc_error_for(is_draining(), {}, false, false);
  return protocol::write_error(id, refused.code, refused.message, refused.data);
}

gateway_service::gateway_service(transports::reactor& io, transports::thread_pool& pool,
                                 const gateway_options& options, const factory_maker& make_factory)
    : context_{io,
               options.settings,
               options.limits,
               transports::client_budgets::dividing(options.limits.memory_bytes),
               false,
               [this] { on_client_freed_memory(); }},
      factory_(make_factory(context_)),
      auditor_(io, options.on_request, pool),
      drain_poll_(io),
      trim_(io) {
  context_.warn = [this](const std::string& text) { factory_->warn(text); };
  start_tracing();
}

gateway_service::~gateway_service() {
  context_.tracer.reset();
  end_all();
  context_.logins.reset();
}

void gateway_service::serve(std::uint64_t id, transports::unique_fd input,
                            transports::unique_fd output, const client_options& options,
                            const outcome_handler& done) {
  if (context_.draining) return done(is_draining());
  try {
    stdio_clients_[id] =
        std::make_shared<stdio_server_transport>(context_, std::move(input), std::move(output));
  } catch (const std::system_error& failure) {
    return done(error{errc::limit, "cannot serve another client: " + failure.code().message()});
  }
  stdio_clients_[id]->start(*factory_,
                            {std::make_shared<principal>(principal{options.name}), options.server},
                            [this, id, done](result<void> outcome) {
                              stdio_clients_.erase(id);
                              on_client_freed_memory();
                              done(std::move(outcome));
                            });
}

void gateway_service::drop(std::uint64_t id) {
  if (const auto found = stdio_clients_.find(id); found != stdio_clients_.end())
    found->second->finish(error{errc::cancelled, "cancelled"});
}

result<void> gateway_service::listen(transports::listening_socket bound, http_keys keys) {
  if (context_.draining) return is_draining();
  if (context_.settings.oidc)
    if (const auto checked = protocol::protected_resource::of(context_.settings); !checked)
      return checked.error();
  try {
    http_ = std::make_unique<http_endpoint>(context_, *factory_, auditor_, std::move(bound),
                                            std::move(keys));
  } catch (const std::system_error& failure) {
    return error{errc::limit, "cannot listen: " + failure.code().message()};
  }
  return {};
}

void gateway_service::set_keys(http_keys keys) {
  if (http_) http_->set_keys(std::move(keys));
}

void gateway_service::set_settings(gateway_settings settings) {
  const auto earlier = std::exchange(context_.settings, std::move(settings));
  if (earlier.traces_endpoint != context_.settings.traces_endpoint) start_tracing();
  if (http_) http_->apply_settings();
}

void gateway_service::start_tracing() {
  context_.tracer.reset();
  auto* host = factory_->host_sessions();
  if (host == nullptr) return;
  auto options =
      protocol::read_tracing_options(context_.settings.traces_endpoint, process_variable);
  if (!options) return factory_->warn(options.error().message + "; no spans are sent");
  if (*options)
    context_.tracer =
        std::make_shared<call_tracer>(context_.io, host->runtime(), std::move(**options));
}

void gateway_service::offer_chats(const chat_routes_maker& make) {
  if (!context_.chats) context_.chats = make(context_.io);
}

void gateway_service::drain(std::function<void()> done) {
  on_drained_.push_back(std::move(done));
  if (!std::exchange(context_.draining, true))
    drain_deadline_ =
        protocol::expiry(std::chrono::steady_clock::now(), context_.settings.drain_timeout);
  if (http_) http_->stop_accepting();
  poll_drain();
}

/// Draining polls, so that no call has to report its end.
void gateway_service::poll_drain() {
  const auto now = std::chrono::steady_clock::now();
  const bool busy =
      (http_ && http_->has_open_calls()) ||
      std::ranges::any_of(stdio_clients_, [](const auto& client) { return client.second->busy(); });
  if (!calls_closed_ && (!busy || now >= drain_deadline_)) {
    calls_closed_ = true;
    drain_deadline_ = std::max(drain_deadline_, now + 1s);
    for (const auto& [id, client] : std::map{stdio_clients_}) client->close();
    if (http_) http_->close_clients();
  }
  const bool all_told = stdio_clients_.empty() && !(http_ && http_->has_unsent_responses());
  if (calls_closed_ && (all_told || now >= drain_deadline_)) {
    export_deadline_ = std::min(export_deadline_, now + 2s);
    if (!context_.tracer || context_.tracer->exporter().flush() || now >= export_deadline_)
      return end_all();
  }
  drain_poll_.set(now + 10ms, [this] { poll_drain(); });
}

void gateway_service::end_all() {
  http_.reset();
  while (!stdio_clients_.empty()) drop(stdio_clients_.begin()->first);
  for (const auto& done : std::exchange(on_drained_, {})) done();
}

/// After many clients have left, malloc is told to give their memory back to the system.
void gateway_service::on_client_freed_memory() {
  constexpr std::size_t trim_threshold = 32;
  if (++freed_clients_ == trim_threshold && !trimming_) trim_later();
}

/// Trims once a second, until a second passes in which no client leaves.
void gateway_service::trim_later() {
  trimming_ = true;
  freed_clients_ = 0;
  trim_.set(std::chrono::steady_clock::now() + 1s, [this] {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    trimming_ = false;
    if (freed_clients_ > 0) trim_later();
  });
}

}  // namespace troupe::serving
