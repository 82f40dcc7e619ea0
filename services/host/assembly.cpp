#include "services/host/assembly.hpp"

#include "services/host/host_impl.hpp"

namespace troupe {

host services::assemble_host(caf::actor_system& system, actors::io_services outside, config configuration,
                        host_options options) {
  return host::impl::make(system, std::move(outside), std::move(configuration), std::move(options));
}

host services::host_in_system(caf::actor_system& system, config configuration, host_options options) {
  return host::impl::make(&system, std::move(configuration), std::move(options));
}

host services::assemble_member(std::shared_ptr<actors::membership> cluster, config configuration,
                          host_options options) {
  return host::impl::make(nullptr, std::move(configuration), std::move(options),
                          std::move(cluster));
}

host services::assemble_guest(const host& owner, actors::tenancy terms, config configuration,
                         host_options options) {
  configuration::complete(configuration);
  return host::impl::make(runtime::start_guest(*scope::impl::of(owner.main_scope()).runtime,
                                               std::move(terms), std::move(configuration),
                                               std::move(options)));
}

}  // namespace troupe
