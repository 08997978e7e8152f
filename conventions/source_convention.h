#pragma once

#include "optimizer/convention.h"
#include "optimizer/rule.h"

namespace tufa {

/// Where rows leave a source and enter Tufa. Its own convention is Enumerable.
struct Converter {
  static constexpr std::string_view name = "Converter";
  Rel input;
  ColumnSet fetched;

  ColumnSet columns() const { return fetched; }
  ColumnSet reads() const { return fetched | columns_of(input.traits().order); }
  void narrow(const ColumnSet& wanted) { fetched = fetched & wanted; }
  std::string describe(const Columns& /*names*/) const { return "from " + input.traits().convention->name(); }
  bool operator==(const Converter&) const = default;
};

/// A scan in the order of one of the table's indexes.
struct OrderedScan : Scan {
  static constexpr std::string_view name = "OrderedScan";
};

/// The scan that an operator of either kind is, or null.
const Scan* as_scan(Rel rel);
std::vector<TablePtr> tables_read_by(Rel rel);

/// What a source is asked for. It owns all that it points to, since a read may outlive its query.
struct ReadRequest {
  std::vector<TablePtr> tables;     // One, unless the source is sent a join.
  std::vector<ColumnInfo> columns;  // May be empty, when only the number of rows matters.
  std::string sql;                  // Empty for a source that only scans.
};

/// The convention of one source. As it stands it can only scan tables; a subclass adds rules that push work down.
class SourceConvention : public Convention {
 public:
  /// `kind` is as in "Postgres".
  SourceConvention(std::string_view kind, std::string source);

  const std::string& source() const { return source_; }
  /// The scan, and the converter out of the source.
  virtual Rules scan_rules() const;
  virtual Rules pushdown_rules() const { return {}; }
  /// The kinds of work that the source takes on, such as "filter".
  virtual std::vector<std::string> capabilities() const { return {"scan"}; }
  virtual ReadRequest request(const Converter& converter, const Columns& columns) const;

  Cost cost(Rel rel, double rows, Metadata& metadata) const override;
  std::string handover(Rel converter, const Columns& columns) const override;
  Cost least_scan_cost(double rows) const override;
  std::optional<Rel> pass_down(Match& match, Rel physical) const override;
  Derivation derivation(Rel physical) const override;
  std::vector<Ordering> own_orders(Match& match, Rel physical) const override;

 protected:
  Rules plain_scan_rules() const;
  Rule ordered_scan_rule() const;

 private:
  std::string source_;
};

/// How a running query reaches its sources.
class SourceReader {
 public:
  virtual ~SourceReader() = default;
  /// A query asks for all its reads before it pulls from any, in the order that it will need them.
  virtual StreamPtr read(ReadRequest request) = 0;
};

}  // namespace tufa
