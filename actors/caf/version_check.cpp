#include "actors/caf/version_check.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <optional>
#include <string>

#include <caf/config.hpp>

namespace troupe::actors {
namespace {

/// `caf::actor_system_config`'s constructor, which every version has.
constexpr auto symbol_of_every_version = "_ZN3caf19actor_system_configC1Ev";
/// `caf::actor_system::render`, which only 0.17 and earlier have.
constexpr auto symbol_of_own_version = "_ZNK3caf12actor_system6renderB5cxx11ERKNS_5errorE";
/// `caf::version::c_str`, which 1.x has.
constexpr auto version_function = "_ZN3caf7version5c_strEv";

/// The program or library that Troupe gets `symbol` from.
std::optional<Dl_info> provider_of(const char* symbol) {
  Dl_info found{};
  const void* address = dlsym(RTLD_DEFAULT, symbol);
  if (address == nullptr || dladdr(address, &found) == 0) return std::nullopt;
  return found;
}

std::string describe_other_caf(const Dl_info& provider) {
  // If the library cannot say its version, the real name of its file still does.
  std::error_code unresolved;
  const auto real_name = std::filesystem::canonical(provider.dli_fname, unresolved);
  const auto version = reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, version_function));
  return (version != nullptr ? "CAF " + std::string{version()} : "another CAF") + " in " +
         (unresolved ? provider.dli_fname : real_name.string());
}

}  // namespace

result<void> check_linked_caf() {
  const auto first = provider_of(symbol_of_every_version);
  const auto own = provider_of(symbol_of_own_version);
  // A CAF that is linked statically has no dynamic symbols, and nothing can replace its functions.
  if (!first || !own || first->dli_fbase == own->dli_fbase) return {};
  const auto own_version = std::to_string(CAF_MAJOR_VERSION) + '.' +
                           std::to_string(CAF_MINOR_VERSION) + '.' +
                           std::to_string(CAF_PATCH_VERSION);
  return error{errc::usage, "Troupe was built with CAF " + own_version +
                                ", but this program also links " + describe_other_caf(*first) +
                                "; one program cannot have two versions of CAF"};
}

}  // namespace troupe::actors
