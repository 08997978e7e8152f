#pragma once

#include "adapters/pool.h"

namespace tufa {

/// Places in a source's pool that stand for the connections which a cluster opens itself.
class Loan {
 public:
  /// `label` is in each of the cluster's statements, and in nobody else's.
  explicit Loan(std::string label) : label_(std::move(label)) {}

  size_t size() const { return places_.size(); }
  void add(std::shared_ptr<Lease> place);
  bool is_wanted() const { return places_[0]->is_wanted(); }

  /// Ends the statements that the cluster has left running, and then gives the places back. It returns at once.
  /// `is_settled` says that the cluster will start no more.
  static void recall(std::shared_ptr<Loan> loan, bool is_settled);

 private:
  std::string label_;
  std::vector<std::shared_ptr<Lease>> places_;
};

}  // namespace tufa
