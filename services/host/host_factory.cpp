#include "services/host/host_factory.hpp"

#include "services/host/host_impl.hpp"

namespace troupe {

host services::make_host_with_io(caf::actor_system& system, actors::io_services io,
                                 config configuration, host_options options) {
  return host::impl::make(system, std::move(io), std::move(configuration), std::move(options));
}

host services::make_host_in_system(caf::actor_system& system, config configuration,
                                   host_options options) {
  return host::impl::make(&system, std::move(configuration), std::move(options));
}

host services::make_cluster_host(std::shared_ptr<actors::membership> cluster, config configuration,
                                 host_options options) {
  return host::impl::make(nullptr, std::move(configuration), std::move(options),
                          std::move(cluster));
}

host services::make_tenant_host(const host& owner, actors::tenant_info terms, config configuration,
                                host_options options) {
  configuration::complete(configuration);
  return host::impl::make(runtime::start_tenant(*scope::impl::of(owner.main_scope()).runtime,
                                                std::move(terms), std::move(configuration),
                                                std::move(options)));
}

}  // namespace troupe
