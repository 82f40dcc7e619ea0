// The public `gateway`. It does what may block on the caller's thread, and posts the rest to its
// `gateway_service` on the reactor's thread.

#include <troupe/gateway.hpp>

#include <fcntl.h>
#include <sys/stat.h>

#include <future>
#include <mutex>

#include "protocol/tools/names.hpp"
#include "services/gateway/gateway_service.hpp"
#include "services/gateway/in_process_session_factory.hpp"
#include "services/gateway/runtime/runtime_adapter.hpp"
#include "services/gateway/sessions/scope_session_factory.hpp"
#include "services/gateway/sign_on/personal_logins.hpp"
#include "services/host/async/operation.hpp"
#include "services/server/handler_threads.hpp"

namespace troupe {
namespace {

using serving::gateway_service;

error gateway_ended() {
  return {errc::cancelled, "cancelled: the gateway or its host has been closed"};
}

/// Why the gateway may listen only on loopback. Empty if it may listen on any address.
std::string reason_for_loopback(const http_access& access) {
  if (!access.tokens) return "without tokens";
  if (!access.certificate_file.empty() || access.plain_http) return {};
  return "tokens would cross the network in the clear: without a certificate or consent to plain "
         "HTTP";
}

bool is_socket(int fd) {
  struct stat kind {};
  return fstat(fd, &kind) == 0 && S_ISSOCK(kind.st_mode);
}

}  // namespace

/// Where a host's threads enter a gateway. Its locks are the gateway's only ones, and no call from
/// a client takes them.
class gateway::impl : public std::enable_shared_from_this<impl> {
 public:
  impl() = default;

  /// This is not a constructor because the host may run the shutdown hook at once.
  void start(const scope& served, const gateway_options& options) {
    on_host_shutdown_ = std::make_shared<services::task>([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->close();
    });
    const std::lock_guard lock{mutex_};
    const auto executors = serving::attach_to_host(served, on_host_shutdown_);
    continuations = executors ? executors->continuations : own_continuations();
    if (!executors) return;
    const auto on_call = as_host_callback(options.on_call);
    open(executors->io, options, [this, served, on_call](serving::gateway_context& context) {
      context.offload = serving::oauth_pool_of(served);
      if (serving::scope_owner_of(served) == serving::scope_owner::host)
        context.logins =
            std::make_shared<serving::personal_logins>(context, serving::login_backend_of(served));
      return serving::make_scope_session_factory(context, served, on_call, pool_);
    });
  }

  impl(const local_server& served, const gateway_options& options)
      : continuations(own_continuations()),
        can_limit_tokens_(false),
        own_io_(std::make_unique<transports::reactor>()),
        pool_(serving::max_handler_threads, serving::max_waiting_handlers) {
    open(*own_io_, options, [this, served](serving::gateway_context& context) {
      context.can_limit_tools = false;
      context.offload = [this](services::task task) { pool_.post(std::move(task)); };
      return serving::make_local_session_factory(context, served, pool_);
    });
  }

  void finish() {
    close();
    pool_.stop();
  }

  /// False if the gateway has closed.
  bool post(std::function<void(gateway_service&)> task) {
    const std::lock_guard lock{mutex_};
    if (io_ != nullptr) io_->post([this, task = std::move(task)] { task(*service_); });
    return io_ != nullptr;
  }

  /// Posts a task, and waits for it.
  result<void> run(const std::function<result<void>(gateway_service&)>& task) {
    const auto outcome = std::make_shared<std::promise<result<void>>>();
    if (!post([&task, outcome](gateway_service& service) { outcome->set_value(task(service)); }))
      return gateway_ended();
    return outcome->get_future().get();
  }

  /// With single sign-on, a gateway never admits its own user without a token.
  http_access completed(http_access access) const {
    if (!access.tokens && (protection ? listens_with_sign_on : has_sign_on.load()))
      access.tokens.emplace();
    return access;
  }

  result<serving::http_keys> read_keys(const http_access& access) const {
    if (access.tokens && !can_limit_tokens_ &&
        std::ranges::any_of(*access.tokens, [](const auto& token) {
          return protocol::as_limit(token.allow).has_value();
        }))
      return error{errc::usage, "only a gateway for a scope can limit a token with `allow`"};
    return serving::read_http_keys(access);
  }

  std::shared_ptr<services::strand> continuations;
  std::atomic<std::uint64_t> last_client{0};

  /// Serialises `listen` and `set_access`, which any of the host's threads may call.
  std::mutex listening;
  /// Set once the gateway listens: whether it has tokens, and whether it has a certificate.
  std::optional<std::pair<bool, bool>> protection;
  std::atomic<bool> has_sign_on{false};
  bool listens_with_sign_on = false;

 private:
  static std::shared_ptr<services::strand> own_continuations() {
    return std::make_shared<services::strand>(std::make_shared<services::callback_runner>(nullptr));
  }

  template <class Record>
  std::function<void(const Record&)> as_host_callback(
      std::function<void(const Record&)> given) const {
    if (!given) return {};
    return [given = std::move(given), strand = continuations](const Record& record) {
      strand->runner().run_here([&] { given(record); });
    };
  }

  void open(transports::reactor& io, gateway_options options,
            gateway_service::factory_maker make_factory) {
    io_ = &io;
    has_sign_on = options.settings.oidc.has_value();
    options.on_request = as_host_callback(std::move(options.on_request));
    io.post([this, &io, options = std::move(options), make_factory = std::move(make_factory)] {
      service_ = std::make_unique<gateway_service>(io, pool_, options, make_factory);
    });
  }

  /// The gateway's destructor and the host's shutdown both call this, and both wait until it is
  /// done.
  void close() {
    std::call_once(closed_, [this] {
      std::unique_lock lock{mutex_};
      auto* io = std::exchange(io_, nullptr);
      lock.unlock();
      if (io == nullptr) return;
      const auto gone = std::make_shared<std::promise<void>>();
      const auto awaited = gone->get_future();
      io->post([this, gone] {
        service_.reset();
        gone->set_value();
      });
      awaited.wait();
    });
  }

  const bool can_limit_tokens_ = true;
  const std::unique_ptr<transports::reactor> own_io_;
  /// Runs an in-process server's handlers, or else `on_call`, and `on_request`.
  transports::thread_pool pool_{1};
  std::shared_ptr<services::task> on_host_shutdown_;
  std::once_flag closed_;
  /// Guards `io_`, so that none of the host's threads posts a task while another closes the
  /// gateway.
  std::mutex mutex_;
  /// Null once the gateway has closed.
  transports::reactor* io_ = nullptr;
  /// Touched only on the reactor's thread.
  std::unique_ptr<gateway_service> service_;
};

gateway::gateway(const scope& served, const gateway_options& options)
    : impl_(std::make_shared<impl>()) {
  impl_->start(served, options);
}

gateway::gateway(const local_server& served, const gateway_options& options)
    : impl_(std::make_shared<impl>(served, options)) {}

gateway::~gateway() {
  if (impl_) impl_->finish();
}

gateway::gateway(gateway&&) noexcept = default;

gateway& gateway::operator=(gateway&& other) noexcept {
  gateway replaced{std::move(other)};
  std::swap(impl_, replaced.impl_);
  return *this;
}

pending<void> gateway::serve(int input, int output, client_options options) {
  const auto op = std::make_shared<services::operation<void>>(impl_->continuations);
  auto in = transports::borrow_descriptor(input, O_RDONLY);
  auto out = input == output && is_socket(input) ? transports::unique_fd{}
                                                 : transports::borrow_descriptor(output, O_WRONLY);
  if (!in || !out) {
    op->complete(in ? out.error() : in.error());
    return pending<void>{op};
  }
  const auto id = ++impl_->last_client;
  op->on_cancel = [weak = impl_->weak_from_this(), id] {
    if (const auto self = weak.lock())
      self->post([id](gateway_service& service) { service.drop(id); });
  };
  const auto ends = std::make_shared<std::pair<transports::unique_fd, transports::unique_fd>>(
      std::move(*in), std::move(*out));
  if (!impl_->post([id, ends, options = std::move(options), op](gateway_service& service) {
        service.serve(id, std::move(ends->first), std::move(ends->second), options,
                      [op](result<void> outcome) { op->complete(std::move(outcome)); });
      }))
    op->complete(gateway_ended());
  return pending<void>{op};
}

result<std::string> gateway::listen(const std::string& address, const http_access& access) {
  return gateway_access::listen(*this, address, access, [] {});
}

result<std::string> gateway_access::listen(gateway& served, const std::string& address,
                                           const http_access& given,
                                           const std::function<void()>& on_bound) {
  auto& self = *served.impl_;
  const std::lock_guard lock{self.listening};
  if (self.protection) return error{errc::usage, "the gateway is already listening"};
  const auto access = self.completed(given);
  auto keys = self.read_keys(access);
  if (!keys) return keys.error();
  const bool secure = keys->certificate != nullptr;
  auto bound = transports::bind_address(address, reason_for_loopback(access));
  if (!bound) return bound.error();
  on_bound();
  const auto host =
      bound->host.find(':') == std::string::npos ? bound->host : '[' + bound->host + ']';
  auto url = (secure ? "https://" : "http://") + host + ':' + std::to_string(bound->port) + "/mcp";
  const auto opened = self.run([&](gateway_service& service) {
    return service.listen(std::move(*bound), std::move(*keys));
  });
  if (!opened) return opened.error();
  self.listens_with_sign_on = self.has_sign_on;
  self.protection = {access.tokens.has_value(), secure};
  return url;
}

result<void> gateway::set_access(const http_access& given) {
  const std::lock_guard lock{impl_->listening};
  if (!impl_->protection) return error{errc::usage, "the gateway is not listening"};
  const auto access = impl_->completed(given);
  if (impl_->protection != std::pair{access.tokens.has_value(), !access.certificate_file.empty()})
    return error{errc::usage, "tokens and HTTPS cannot be switched on or off while listening"};
  auto keys = impl_->read_keys(access);
  auto outcome = keys ? result<void>{} : keys.error();
  // A certificate that cannot be read must not keep a revoked token alive.
  if (!keys) keys = impl_->read_keys({access.tokens});
  if (!keys) return keys.error();
  return impl_->run([&](gateway_service& service) {
    service.set_keys(std::move(*keys));
    return outcome;
  });
}

void gateway::set_settings(gateway_settings settings) {
  impl_->has_sign_on = settings.oidc.has_value();
  impl_->post([settings = std::move(settings)](gateway_service& service) {
    service.set_settings(settings);
  });
}

void gateway_access::add(gateway& served, serving::chat_routes_maker make) {
  served.impl_->post(
      [make = std::move(make)](gateway_service& service) { service.offer_chats(make); });
}

void gateway_access::share_budgets(gateway& served, const transports::client_budgets& shared) {
  served.impl_->post([shared](gateway_service& service) { service.context().budgets = shared; });
}

void gateway_access::audit_in_batches(gateway& served, serving::audit_writer write,
                                      std::shared_ptr<const std::atomic<std::uint64_t>> lost) {
  served.impl_->post([write = std::move(write), lost = std::move(lost)](gateway_service& service) {
    service.context().write_audit = write;
    service.context().lost_audit_lines = lost;
  });
}

void gateway_access::count_failed_reload(gateway& served, serving::reload_subject subject) {
  served.impl_->post([subject](gateway_service& service) {
    ++service.context().failed_reloads.at(static_cast<std::size_t>(subject));
  });
}

void gateway_access::report_client_names(gateway& served,
                                         std::function<void(const std::string&)> on_named) {
  served.impl_->post([on_named = std::move(on_named)](gateway_service& service) {
    service.context().on_client_named = on_named;
  });
}

void gateway_access::answer_elicitations(gateway& served, serving::elicitation_handler handler) {
  served.impl_->post([handler = std::move(handler)](gateway_service& service) {
    service.context().on_elicitation = handler;
  });
}

void gateway_access::serve_as_host(gateway& served) {
  served.impl_->post([](gateway_service& service) { service.context().serves_host_itself = true; });
}

pending<void> gateway::drain() {
  const auto op = std::make_shared<services::operation<void>>(impl_->continuations);
  if (!impl_->post([op](gateway_service& service) { service.drain([op] { op->complete({}); }); }))
    op->complete({});
  return pending<void>{op};
}

}  // namespace troupe
