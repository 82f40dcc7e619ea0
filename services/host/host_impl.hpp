#pragma once

#include <troupe/host.hpp>

#include "actors/caf/reactor_scheduler.hpp"
#include "config/defaults.hpp"
#include "config/paths.hpp"
#include "services/host/io_provider.hpp"
#include "services/host/runtime/runtime.hpp"
#include "transports/os/descriptor_limit.hpp"

namespace troupe {

/// Owns a runtime, and the machine and actor system that are its alone.
class host::impl {
 public:
  template <class... Arguments>
  static host make(Arguments&&... arguments) {
    return host{std::make_shared<impl>(std::forward<Arguments>(arguments)...)};
  }

  /// Without a `system`, runs the actors on the reactor's thread.
  impl(caf::actor_system* system, config configuration, host_options options,
       std::shared_ptr<actors::membership> cluster = nullptr)
      : io_provider(make_io_provider(configuration)),
        own_system_(system != nullptr
                        ? nullptr
                        : services::make_reactor_system(io_provider->reactor(), cluster.get())) {
    auto io = io_provider->make_services(configuration, options);
    io.cluster = std::move(cluster);
    start(system != nullptr ? *system : *own_system_, std::move(io), std::move(configuration),
          std::move(options));
  }

  impl(caf::actor_system& system, actors::io_services io, config configuration,
       host_options options) {
    start(system, std::move(io), std::move(configuration), std::move(options));
  }

  explicit impl(std::shared_ptr<services::runtime> tenant) : runtime(std::move(tenant)) {}

  ~impl() {
    runtime->finish();
    if (io_provider) io_provider->finish_work();
  }

  template <class T, class Answer = T, class Message, class... Convert>
  pending<T> ask(Message message, Convert... convert) const {
    return runtime->ask<T, Answer>(runtime->workspace(), std::move(message), convert...);
  }

  pending<json_text> request(std::string server, std::string method, json_text params,
                             call_options options) const {
    return runtime->call<json_text>(*runtime->main_scope(), std::move(server),
                                    {std::move(method), {}, std::move(params)}, std::move(options));
  }

  template <class Event, class Callback>
  subscription listen(Callback callback) const {
    return runtime->subscribe(actors::topic_of<Event>(),
                              [callback = std::move(callback)](const actors::event& happened) {
                                callback(std::get<Event>(happened));
                              });
  }

  const std::unique_ptr<services::io_provider> io_provider;
  std::shared_ptr<services::runtime> runtime;

 private:
  static std::unique_ptr<services::io_provider> make_io_provider(const config& configuration) {
    transports::reserve_descriptors_for(configuration.servers.size());
    return std::make_unique<services::io_provider>();
  }

  void start(caf::actor_system& system, actors::io_services io, config configuration,
             host_options options) {
    configuration::complete(configuration);
    if (!options.store && configuration.origin && configuration.environment)
      if (auto path = configuration::store_path(*configuration.environment)) options.store = *path;
    const auto store = options.store.value_or("");
    runtime = services::runtime::start(system, std::move(io), store, std::move(configuration),
                                       std::move(options));
  }

  const std::shared_ptr<caf::actor_system> own_system_;
};

}  // namespace troupe
