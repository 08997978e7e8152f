#pragma once

#include <string>
#include <utility>

#include "optimizer/algebra/rel.h"

namespace tufa {

class Metadata;

/// Roughly nanoseconds of anyone's work. One number, never negative, so that any two plans compare.
using Cost = double;

/// A place where operators run: one source, or Tufa itself.
class Convention {
 public:
  explicit Convention(std::string name) : name_(std::move(name)) {}
  Convention(const Convention&) = delete;
  Convention& operator=(const Convention&) = delete;
  virtual ~Convention() = default;

  /// As in plans: "Postgres(crm)".
  const std::string& name() const { return name_; }
  /// What an operator of this convention costs when it gives `rows` rows, without its inputs.
  virtual Cost cost(Rel rel, double rows, Metadata& metadata) const = 0;
  /// For plans: what the convention is sent when `converter` takes rows out of it.
  virtual std::string handover(Rel /*converter*/, const Columns& /*columns*/) const { return name_; }

 private:
  std::string name_;
};

}  // namespace tufa
