#include "transports/cluster/revocation_list.hpp"

#include <sys/socket.h>

#include "transports/cluster/certificates.hpp"

namespace troupe::transports {

result<void> revocation_list::load() {
  for (const auto& file : files_) {
    const auto stored = read_revocations(file, authority_);
    if (!stored) return stored.error();
    const std::lock_guard lock{mutex_};
    records_.insert(stored->begin(), stored->end());
  }
  return {};
}

bool revocation_list::contains(const std::string& member) const {
  const std::lock_guard lock{mutex_};
  return records_.contains(member);
}

std::string revocation_list::records() const {
  const std::lock_guard lock{mutex_};
  std::string all;
  for (const auto& [member, record] : records_) all += record;
  return all;
}

void revocation_list::merge(std::string records, merge_handler done) {
  worker_.post([this, records = std::move(records), done = std::move(done)] {
    const auto added = add(records);
    added ? done(*added, store()) : done({}, added.error());
  });
}

std::shared_ptr<void> revocation_list::admit(const std::string& member, int socket) {
  const std::lock_guard lock{mutex_};
  if (records_.contains(member)) return nullptr;
  return {this, [self = shared_from_this(), place = sockets_.emplace(member, socket)](void*) {
            const std::lock_guard leaving{self->mutex_};
            self->sockets_.erase(place);
          }};
}

result<std::vector<std::string>> revocation_list::add(const std::string& records) {
  const auto checked = check_revocations(records, authority_);
  if (!checked) return checked.error();
  std::vector<std::string> added;
  const std::lock_guard lock{mutex_};
  for (const auto& [member, record] : *checked) {
    if (!records_.emplace(member, record).second) continue;
    added.push_back(member);
    for (auto [each, end] = sockets_.equal_range(member); each != end; ++each)
      shutdown(each->second, SHUT_RDWR);
  }
  return added;
}

result<void> revocation_list::store() {
  result<void> outcome = error{};
  for (const auto& file : files_)
    if (auto written = store_revocations(file, records(), authority_); !outcome)
      outcome = std::move(written);
  return outcome;
}

}  // namespace troupe::transports
