#include "transports/cluster/network.hpp"

#include <dlfcn.h>
#include <sys/utsname.h>

#include <filesystem>

#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "transports/io/listening_socket.hpp"
#include "transports/process/find_keeper.hpp"

namespace troupe::transports {
namespace {

result<std::shared_ptr<revocation_list>> load_revocations(const network_options& options,
                                                          const member_tls_identity& identity) {
  constexpr std::size_t digits = 16;
  std::error_code ignored;
  std::vector<std::string> files{std::filesystem::absolute(options.tls_dir, ignored) /
                                 revocations_file};
  if (!options.state_dir.empty())
    files.push_back(
        std::filesystem::path{options.state_dir} /
        ("revoked-" + protocol::sha256_hex(identity.authority_text()).substr(0, digits)));
  auto list = std::make_shared<revocation_list>(identity.authority_text(), std::move(files));
  if (const auto loaded = list->load(); !loaded) return loaded.error();
  if (list->contains(identity.name()))
    return error{errc::config, "the member \"" + identity.name() + "\" was revoked"};
  return list;
}

}  // namespace

result<opened_network> open_network(const network_options& options) {
  auto identity = member_tls_identity::load(options.tls_dir);
  if (!identity) return identity.error();
  const auto revocations = load_revocations(options, *identity);
  if (!revocations) return revocations.error();
  auto bound = options.listen.empty() ? listening_socket{} : bind_address(options.listen);
  if (!bound) return bound.error();

  // The module is never unloaded, since its channels may outlive any host.
  const auto file = std::filesystem::path{find_keeper()}.replace_filename("troupe-network.so");
  void* module = dlopen(file.c_str(), RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "troupe_make_channel_factory_3") : nullptr;
  if (entry == nullptr)
    return error{errc::config, "Troupe's network module could not be loaded: " +
                                   protocol::escape_line(dlerror())};

  opened_network opened{.revocations = *revocations, .name = identity->name()};
  utsname machine{};
  uname(&machine);
  opened.origin = identity->certificate_text() + machine.nodename;
  if (bound->socket)
    opened.address =
        options.listen.substr(0, options.listen.rfind(':') + 1) + std::to_string(bound->port);
  channel_factory_setup setup{options, std::move(*identity), std::move(bound->socket), bound->port,
                              std::bind_front(&revocation_list::admit, *revocations)};
  reinterpret_cast<decltype(&troupe_make_channel_factory_3)>(entry)(setup, opened.channels);
  return opened;
}

}  // namespace troupe::transports
