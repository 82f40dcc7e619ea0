#include "transports/http/client/dns_resolver.hpp"

#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <system_error>

#include "protocol/http/url.hpp"
#include "transports/threads/runtime_thread.hpp"

namespace troupe::transports {
namespace {

constexpr std::size_t most_lookup_threads = 16;

protocol::ip_address address_in(const addrinfo& entry) {
  protocol::ip_address address{};
  if (entry.ai_family == AF_INET6) {
    std::memcpy(address.data(), &reinterpret_cast<const sockaddr_in6*>(entry.ai_addr)->sin6_addr,
                address.size());
  } else {
    address[10] = address[11] = 0xff;
    std::memcpy(&address[12], &reinterpret_cast<const sockaddr_in*>(entry.ai_addr)->sin_addr, 4);
  }
  return address;
}

/// `localhost` never goes to a name server, which could send its unencrypted traffic elsewhere.
std::optional<address_list> addresses_without_asking(const std::string& host) {
  if (const auto literal = protocol::parse_address(host)) return address_list{*literal};
  if (!protocol::is_loopback(host)) return std::nullopt;
  address_list loopback;
  for (const auto* text : {"127.0.0.1", "::1"})
    if (const auto address = protocol::parse_address(text)) loopback.push_back(*address);
  return loopback;
}

}  // namespace

result<address_list> system_addresses(const std::string& host) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(host.c_str(), nullptr, &wanted, &first); code != 0)
    return error{errc::unreachable,
                 code == EAI_SYSTEM ? std::generic_category().message(errno) : gai_strerror(code)};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned{first, freeaddrinfo};
  address_list found;
  for (const auto* entry = first; entry != nullptr; entry = entry->ai_next)
    if (entry->ai_family == AF_INET || entry->ai_family == AF_INET6)
      found.push_back(address_in(*entry));
  return found;
}

/// What the threads share with their owner, which they may outlive.
struct dns_resolver::shared_state : std::enable_shared_from_this<shared_state> {
  source ask;
  std::mutex mutex;
  dns_resolver* owner = nullptr;
  std::deque<std::string> hosts;
  std::size_t threads = 0;

  void work() {
    std::unique_lock lock{mutex};
    while (owner != nullptr && !hosts.empty()) {
      const auto host = std::move(hosts.front());
      hosts.pop_front();
      lock.unlock();
      const auto found = ask(host);
      lock.lock();
      if (owner != nullptr) report(host, found);
    }
    --threads;
  }

  void report(const std::string& host, const result<address_list>& found) {
    owner->io_.post([self = shared_from_this(), host, found] {
      if (self->owner != nullptr) self->owner->deliver(host, found);
    });
  }
};

dns_resolver::dns_resolver(reactor& io, source ask)
    : io_(io), shared_(std::make_shared<shared_state>()) {
  shared_->ask = std::move(ask);
  shared_->owner = this;
}

dns_resolver::~dns_resolver() {
  const std::lock_guard lock{shared_->mutex};
  shared_->owner = nullptr;
}

void dns_resolver::find(const std::string& host, handler done) {
  auto& waiting = waiting_[host];
  waiting.push_back(std::move(done));
  if (waiting.size() > 1) return;
  const std::lock_guard lock{shared_->mutex};
  if (const auto known = addresses_without_asking(host)) return shared_->report(host, *known);
  shared_->hosts.push_back(host);
  if (shared_->threads == most_lookup_threads) return;
  try {
    start_runtime_thread("troupe-names", [shared = shared_] { shared->work(); }).detach();
    ++shared_->threads;
  } catch (const std::system_error& refusal) {
    shared_->hosts.pop_back();
    shared_->report(host, error{errc::unreachable, refusal.what()});
  }
}

void dns_resolver::deliver(const std::string& host, const result<address_list>& found) {
  // A handler may destroy this object.
  const auto waiting = waiting_.extract(host);
  for (const auto& done : waiting.mapped()) done(found);
}

}  // namespace troupe::transports
