#include "transports/oauth/blocking_request.hpp"

#include <atomic>
#include <future>

#include "protocol/oauth/form.hpp"
#include "protocol/text/text.hpp"
#include "transports/http/client/client.hpp"

namespace troupe::oauth {
namespace {

/// A look-up cannot be interrupted, so its thread outlives a request that was given up. This bounds
/// the number of such threads.
result<transports::address_list> bounded_look_up(const std::string& host) {
  constexpr int most_at_once = 64;
  static std::atomic<int> running{0};
  auto found = ++running <= most_at_once
                   ? transports::system_addresses(host)
                   : error{errc::unreachable, "too many name look-ups are still unanswered"};
  --running;
  return found;
}

/// Runs one request on a reactor of its own, so that nothing of it is left when `run` returns.
class blocking_request final : private transports::dial_observer {
 public:
  blocking_request(const protocol::url& target, std::optional<protocol::url> proxy,
                   const request_options& options, ssrf_policy& ssrf)
      : target_(target), proxy_(std::move(proxy)), options_(options), ssrf_(ssrf) {}

  result<http_response> run(const http_request& request) {
    auto outcome = outcome_.get_future();
    const auto post_cancel = [this] { io_.post([this] { cancel(); }); };
    const std::stop_callback on_cancel{options_.cancelled, post_cancel};
    io_.post([&] { start(request); });
    outcome.wait();
    io_.stop();
    return outcome.get();
  }

 private:
  void start(const http_request& request) {
    if (is_finished_) return;
    set_timeout(options_.connect_timeout);
    const std::shared_ptr<transports::http_context> context{new transports::http_context{
        io_, [](const auto& task) { task(); }, {io_, bounded_look_up}}};
    const auto client = std::make_shared<transports::http_client>(
        context, transports::dialer::rules{options_.network, {}, options_.header_bytes, this});
    transports::http_request sent{.method = request.method,
                                  .target = target_,
                                  .headers = request.headers,
                                  .body = std::make_shared<std::string>(request.body),
                                  .follows_redirects = false};
    protocol::set_header(sent.headers, "User-Agent", "troupe");
    exchange_ = client->start(
        std::move(sent),
        {[this, &request](const transports::response_head& head, const protocol::url*) {
           response_ = {head.status, head.headers};
           if (request.head_only) finish(std::move(response_));
         },
         [this](std::string_view piece) { on_body(piece); },
         [this](const std::optional<error>& failure) { on_end(failure); }});
  }

  result<void> check_address(const protocol::ip_address& address) override {
    return ssrf_.check_address(target_, address);
  }

  void on_connected(const protocol::ip_address& peer) override {
    is_connected_ = true;
    if (!proxy_) ssrf_.note_contact(target_, peer);
    set_timeout(options_.response_timeout);
  }

  void on_unreachable(const std::string& cause) override { dial_failure_ = cause; }

  void on_body(std::string_view piece) {
    constexpr std::size_t most_bytes = std::size_t{1} << 20;
    if (response_.body.append(piece).size() > most_bytes)
      fail("its answer is over the limit of " + protocol::describe_bytes(most_bytes));
  }

  void on_end(const std::optional<error>& failure) {
    if (!failure) return finish(std::move(response_));
    if (!is_connected_) return dial_failure_.empty() ? finish(*failure) : fail(dial_failure_);
    if (failure->code == errc::limit) return fail("it " + failure->message);
    if (failure->code == errc::server_error) return fail("its answer is not HTTP");
    fail(response_.status == 0 ? "it hung up without an HTTP answer" : "its answer is cut short");
  }

  void set_timeout(std::chrono::milliseconds limit) {
    timeout_.set_in(limit, [this, limit] { fail("no answer in " + protocol::describe(limit)); });
  }

  void cancel() {
    const auto give_up = [this] { finish(error{errc::cancelled, "cancelled"}); };
    if (!is_connected_ || options_.grace.count() == 0) return give_up();
    timeout_.set(std::min(timeout_.due(), std::chrono::steady_clock::now() + options_.grace),
                 give_up);
  }

  void fail(const std::string& cause) {
    finish(error{errc::unreachable,
                 "could not reach " + excerpt(target_.shown()) +
                     (proxy_ ? " through the proxy " + proxy_->authority() : "") + ": " + cause});
  }

  void finish(result<http_response> outcome) {
    if (std::exchange(is_finished_, true)) return;
    exchange_.reset();
    outcome_.set_value(std::move(outcome));
  }

  const protocol::url& target_;
  const std::optional<protocol::url> proxy_;
  const request_options& options_;
  ssrf_policy& ssrf_;
  std::promise<result<http_response>> outcome_;
  transports::reactor io_;

  // Only the reactor's thread uses the rest.
  transports::timer timeout_{io_};
  std::shared_ptr<transports::http_exchange> exchange_;
  http_response response_;
  std::string dial_failure_;
  bool is_connected_ = false;
  bool is_finished_ = false;
};

}  // namespace

result<http_response> send_blocking(const protocol::url& target, const http_request& request,
                                    const request_options& options, ssrf_policy& ssrf) {
  const auto proxy = protocol::proxy_for(target, options.network);
  if (!proxy) return proxy.error();
  return blocking_request{target, *proxy, options, ssrf}.run(request);
}

}  // namespace troupe::oauth
