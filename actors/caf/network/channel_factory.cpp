// The network module, which makes channels between members on CAF's distribution layer.
//
// A channel is a pair of remote actors that monitor each other over `caf::openssl`. They live in an
// actor system of their own, whose thread keeps up the heartbeats however busy the runtime is.

#include "transports/cluster/network.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <future>
#include <map>
#include <random>

#include <caf/actor_system_config.hpp>
#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/send.hpp>

#include "actors/caf/network/cluster_peer_channel.hpp"
#include "actors/caf/network/tls_socket.hpp"
#include "protocol/text/text.hpp"
#include "transports/threads/runtime_thread.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::network {
namespace {

using namespace std::chrono_literals;

/// Gives the actor system a random node id. CAF derives one from the process id and the network
/// cards, which containers can have in common.
class random_node_id final : public caf::actor_system::module {
 public:
  explicit random_node_id(caf::actor_system& system) : system_(system) {}

  void init(caf::actor_system_config& /*config*/) override {
    std::random_device source;
    caf::node_id::default_data::host_id_type machine{};
    for (auto& part : machine) part = static_cast<std::uint8_t>(source());
    const_cast<caf::node_id&>(system_.node()) = caf::make_node_id(1, machine);
  }

  /// The module with this id is initialised last, and so after the middleman has set its node id.
  id_t id() const override { return network_manager; }
  void start() override {}
  void stop() override {}
  void* subtype_ptr() override { return this; }

 private:
  caf::actor_system& system_;
};

/// Threads that CAF starts from there inherit blocked signals, and no thread of the host is left
/// holding CAF's logger.
void run_on_temporary_thread(std::function<void()> work) {
  transports::start_runtime_thread("troupe-cluster", std::move(work)).join();
}

/// CAF leaves a broker's mailbox open when it ends, and a late heartbeat from the broker itself
/// would then keep it, and every other sender, in memory for good.
void close_mailbox_at_end(const caf::actor& broker) {
  auto* const owner = caf::actor_cast<caf::scheduled_actor*>(broker);
  owner->attach_functor([owner] { owner->caf::scheduled_actor::cleanup({}, nullptr); });
}

/// Dials and accepts channels, and owns the actor system that they live in.
class caf_channel_factory final : public transports::channel_factory {
 public:
  explicit caf_channel_factory(transports::channel_factory_setup setup)
      : options_(std::move(setup.options)),
        identity_(std::move(setup.identity)),
        admit_(std::move(setup.admit)),
        listener_(std::move(setup.listener)) {
    const auto heartbeat =
        std::clamp<std::chrono::milliseconds>(options_.peer_timeout / 8, 1ms, 500ms);
    config_.set("scheduler.policy", caf::atom("sharing"));
    config_.set("scheduler.max-threads", 1);
    config_.set("logger.file-verbosity", caf::atom("quiet"));
    config_.set("middleman.workers", 0);
    config_.set("middleman.heartbeat-interval", caf::timespan{heartbeat});
    config_.set("middleman.connection-timeout", caf::timespan{options_.peer_timeout});
    config_.openssl_cafile = identity_.authority();
    config_.openssl_certificate = identity_.certificate();
    config_.openssl_key = identity_.key();
    config_.load<caf::io::middleman>().load<caf::openssl::manager>();
    config_.module_factories.emplace_back(
        [](caf::actor_system& owner) { return new random_node_id(owner); });
    run_on_temporary_thread([this] {
      system_.emplace(config_);
      broker_ = system_->middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
      close_mailbox_at_end(broker_);
      acceptor_ =
          mailboxless_actor::make(*system_, [this](caf::mailbox_element& mail) { admit(mail); });
    });
    if (!listener_) return;
    accept_thread_ = transports::start_runtime_thread("troupe-cluster", [this, port = setup.port] {
      accept_tls(context(), listener_.get(), [&](caf::io::scribe_ptr connection) {
        caf::anon_send(broker_, caf::publish_atom::value, std::move(connection), port, acceptor_,
                       std::set<std::string>{});
      });
    });
  }

  ~caf_channel_factory() override { shut(); }

  void accept_with(std::function<void(std::shared_ptr<transports::channel>)> take) override {
    const std::lock_guard lock{mutex_};
    take_ = std::move(take);
  }

  void dial(const std::string& address,
            std::function<void(result<std::shared_ptr<transports::channel>>)> done) override {
    dialers_.post([this, address, done = std::move(done)] { done(call(address)); });
  }

  void close() override { shut(); }

 private:
  /// A caller's process and the address that it dialled; empty for a channel dialled from here.
  using origin = std::pair<caf::node_id, std::string>;

  result<std::shared_ptr<transports::channel>> call(const std::string& address) {
    const auto failure = [](std::string cause) {
      return error{errc::unreachable, std::move(cause)};
    };
    const auto parts = protocol::split_address(address);
    if (!parts) return failure("an address is HOST:PORT");
    const auto acceptor = connect_to_acceptor(*parts);
    if (!acceptor) return acceptor.error();
    const auto made = add_channel({});
    const auto reply = made->call(*acceptor, options_.version, address, options_.peer_timeout);
    if (reply && reply->accepted) return std::shared_ptr<transports::channel>{made};
    if (!reply) return failure("no answer within " + protocol::describe(options_.peer_timeout));
    if (reply->version == options_.version) return failure("it is starting or stopping");
    return failure("it runs Troupe " + protocol::escape_line(reply->version) + " and this is " +
                   options_.version + "; all members need the same version");
  }

  socket_context context() {
    return {system_.value(), options_.peer_timeout, cancelled_.get(), admit_};
  }

  /// The actor that the other member has published.
  result<caf::strong_actor_ptr> connect_to_acceptor(const protocol::host_and_port& address) try {
    // A heartbeat that falls into the broker's own handshake aborts it.
    for (int round = 0; round < 4; ++round) {
      auto connection = connect_tls(context(), address);
      if (!connection) return connection.error();
      const auto answer = std::make_shared<std::promise<caf::message>>();
      const auto asker = mailboxless_actor::make(*system_, [answer](caf::mailbox_element& mail) {
        answer->set_value(mail.move_content_to_message());
      });
      broker_->enqueue(
          asker, caf::make_message_id(1),
          caf::make_message(caf::connect_atom::value, std::move(*connection), address.port),
          nullptr);
      const auto reply = answer->get_future().get();
      mailboxless_actor::end(asker);
      if (reply.size() == 3 && reply.get_as<caf::strong_actor_ptr>(1))
        return reply.get_as<caf::strong_actor_ptr>(1);
      // In TLS 1.3 a client learns that its certificate was refused only when it first reads.
      if (reply.match_elements<caf::error>() &&
          reply.get_as<caf::error>(0) == caf::sec::disconnect_during_handshake)
        return error{errc::unreachable,
                     "it refused this member's certificate, which may have been revoked"};
    }
    return error{errc::unreachable, "it does not finish the handshake"};
  } catch (const std::runtime_error& failure) {
    return error{errc::unreachable, failure.what()};
  }

  void admit(caf::mailbox_element& mail) {
    const auto& hello = mail.content();
    if (!hello.match_elements<std::string, std::string>() || !mail.sender || !acceptor_) return;
    std::unique_lock lock{mutex_};
    const auto take = take_;
    lock.unlock();
    if (!take || hello.get_as<std::string>(0) != options_.version)
      return send_remote(acceptor_, mail.sender, options_.version, false);
    const auto made = add_channel({mail.sender->node(), hello.get_as<std::string>(1)});
    take(made);
    made->answer(mail.sender, options_.version);
  }

  /// A caller that dials again has given up its last channel, so that one is closed here. CAF may
  /// never report its end, since it takes the new connection for another route to the same actors.
  std::shared_ptr<cluster_peer_channel> add_channel(const origin& from) {
    auto made = std::make_shared<cluster_peer_channel>();
    made->open(*system_);
    std::unique_lock lock{mutex_};
    std::erase_if(channels_, [](const auto& known) { return known.second.expired(); });
    const auto last =
        from.second.empty() ? decltype(channels_)::node_type{} : channels_.extract(from);
    channels_.emplace(from, made);
    const bool is_late = closed_;
    lock.unlock();
    if (const auto superseded = last ? last.mapped().lock() : nullptr) superseded->close();
    if (is_late) made->close();
    return made;
  }

  void shut() {
    std::unique_lock lock{mutex_};
    if (std::exchange(closed_, true)) return;
    take_ = nullptr;
    const auto open = std::exchange(channels_, {});
    lock.unlock();
    eventfd_write(cancelled_.get(), 1);
    for (const auto& [from, known] : open)
      if (const auto alive = known.lock()) alive->close();
    dialers_.stop();
    if (accept_thread_.joinable()) accept_thread_.join();
    listener_ = {};
    run_on_temporary_thread([this] {
      // On the broker's thread, so that `admit` cannot be running.
      system_->middleman().backend().post(
          [this] { mailboxless_actor::end(std::exchange(acceptor_, nullptr)); });
      broker_ = nullptr;
      system_.reset();
    });
  }

  static constexpr std::size_t dialer_threads = 64;

  const transports::network_options options_;
  const transports::member_tls_identity identity_;
  const transports::admission_check admit_;
  transports::unique_fd listener_;
  const transports::unique_fd cancelled_{eventfd(0, EFD_CLOEXEC)};
  caf::actor_system_config config_;
  std::optional<caf::actor_system> system_;
  caf::strong_actor_ptr acceptor_;
  caf::actor broker_;
  std::thread accept_thread_;
  transports::thread_pool dialers_{dialer_threads};

  std::mutex mutex_;
  bool closed_ = false;
  std::function<void(std::shared_ptr<transports::channel>)> take_;
  std::multimap<origin, std::weak_ptr<cluster_peer_channel>> channels_;
};

}  // namespace
}  // namespace troupe::network

void troupe_make_channel_factory_3(troupe::transports::channel_factory_setup& setup,
                                   std::shared_ptr<troupe::transports::channel_factory>& made) {
  made = std::make_shared<troupe::network::caf_channel_factory>(std::move(setup));
}
