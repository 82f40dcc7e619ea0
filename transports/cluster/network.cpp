#include "transports/cluster/network.hpp"

#include <dlfcn.h>
#include <sys/utsname.h>

#include <filesystem>

#include "protocol/text/text.hpp"
#include "transports/io/listening_socket.hpp"
#include "transports/process/find_keeper.hpp"

namespace troupe::transports {

result<opened_network> open_network(const network_options& options) {
  auto identity = member_tls_identity::load(options.tls_dir);
  if (!identity) return identity.error();
  auto bound = options.listen.empty() ? listening_socket{} : bind_address(options.listen);
  if (!bound) return bound.error();

  // The module is never unloaded, since its channels may outlive any host.
  const auto file = std::filesystem::path{find_keeper()}.replace_filename("troupe-network.so");
  void* module = dlopen(file.c_str(), RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "troupe_make_channel_factory_2") : nullptr;
  if (entry == nullptr)
    return error{errc::config, "Troupe's network module could not be loaded: " +
                                   protocol::escape_line(dlerror())};

  opened_network opened;
  utsname machine{};
  uname(&machine);
  opened.origin = identity->certificate_text() + machine.nodename;
  if (bound->socket)
    opened.address =
        options.listen.substr(0, options.listen.rfind(':') + 1) + std::to_string(bound->port);
  channel_factory_setup setup{options, std::move(*identity), std::move(bound->socket), bound->port};
  reinterpret_cast<decltype(&troupe_make_channel_factory_2)>(entry)(setup, opened.channels);
  return opened;
}

}  // namespace troupe::transports
