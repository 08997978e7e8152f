#include "server/engine/transaction.h"

#include "server/engine/session_limits.h"

namespace tufa {

void Transaction::ensure_begun() {
  if (has_begun()) return;
  marks_.push_back({"", state_, portals_made_});
  start_ = current_instant();
}

Transaction::State& Transaction::change() {
  ensure_begun();
  return state_;
}

TimestampTz Transaction::start() {
  ensure_begun();
  return start_;
}

void Transaction::add_portal(const std::string& name, std::shared_ptr<Portal> portal) {
  ensure_begun();
  if (name.empty()) portals_.erase(name);
  if (!name.empty()) session_limits::cursors.check(portals_.size() - portals_.count(""));
  if (!portals_.try_emplace(name, NumberedPortal{++portals_made_, std::move(portal)}).second)
    throw SqlError(sqlstate::duplicate_cursor, R"(cursor "{}" already exists)", name);
}

void Transaction::open() {
  ensure_begun();
  status_ = Status::open;
}

void Transaction::set_savepoint(const std::string& name) {
  session_limits::savepoints.check(marks_.size() - 1);
  marks_.push_back({name, state_, portals_made_});
}

std::vector<Transaction::Mark>::iterator Transaction::find(const std::string& savepoint) {
  const auto latest = std::ranges::find(marks_.rbegin(), marks_.rend(), savepoint, &Mark::savepoint);
  if (latest == marks_.rend())
    throw SqlError(sqlstate::undefined_savepoint, R"(savepoint "{}" does not exist)", savepoint);
  return std::prev(latest.base());
}

void Transaction::release(const std::string& savepoint) { marks_.erase(find(savepoint), marks_.end()); }

void Transaction::roll_back_to(const std::string& savepoint) {
  marks_.erase(std::next(find(savepoint)), marks_.end());
  restore(marks_.back());
  status_ = Status::open;
}

void Transaction::restore(const Mark& mark) {
  state_ = mark.state;
  std::erase_if(portals_, [&](const auto& entry) { return entry.second.number > mark.portals_made; });
}

void Transaction::commit() {
  state_.settings = state_.lasting_settings;
  std::erase_if(portals_, [](const auto& entry) { return !entry.second.portal->definition().options.holds; });
  marks_.clear();
  status_ = Status::idle;
}

void Transaction::roll_back() {
  if (has_begun()) restore(marks_.front());
  commit();
}

void Transaction::finish() {
  if (status_ == Status::idle) commit();
}

void Transaction::fail() {
  if (status_ == Status::idle) return roll_back();
  restore(marks_.back());
  status_ = Status::failed;
}

}  // namespace tufa
