#pragma once

#include "conventions/source_convention.h"
#include "core/error.h"

namespace tufa {

/// Makes batches for a driver that gives a row at a time.
class RowStream : public Stream {
 public:
  explicit RowStream(const ReadRequest& request) : request_(request) {}
  std::optional<Batch> next() final;

 protected:
  const ReadRequest& request() const { return request_; }
  /// SQLSTATE HV021, for a result column that is not of the type that was planned for.
  SqlError type_changed(size_t column) const;

  /// Returns false once it is sure that there are no more rows.
  virtual bool advance() = 0;
  /// Appends one value of the current row. An error that it throws gets the column's name.
  virtual void append(size_t column, Vector& out) = 0;

 private:
  std::string column_name(size_t column) const;

  const ReadRequest& request_;
  size_t last_rows_ = 0;  // The next batch is likely to have as many.
  bool has_ended_ = false;
};

}  // namespace tufa
