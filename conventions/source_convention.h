#pragma once

#include <array>
#include <map>

#include "conventions/costs.h"
#include "conventions/remote/digits.h"
#include "core/lists.h"
#include "optimizer/rule.h"

namespace tufa {

/// Where rows leave a source and enter Tufa. Its own convention is Enumerable.
struct Converter {
  static constexpr std::string_view name = "Converter";
  Rel input;
  ColumnSet fetched;
  bool is_in_utc = false;  // The client's session, as the sources' sessions always are.

  ColumnSet columns() const { return fetched; }
  ColumnSet reads() const { return fetched | columns_of(input.traits().order); }
  void narrow(const ColumnSet& wanted) { fetched = fetched & wanted; }
  std::string describe(const Columns& /*names*/) const { return "from " + input.traits().convention->name(); }
  bool operator==(const Converter&) const = default;
};

class JdbcEndpoint;

/// Where rows enter a cluster: it reads them from their source, or else Tufa sends them.
struct Import : Converter {
  const JdbcEndpoint* endpoint = nullptr;
  size_t ranges = 1;                  // Of a key, that it may read at once.
  std::map<ColumnId, Digits> digits;  // Of the numerics that it holds as decimals.

  std::string describe(const Columns& names) const;
  bool operator==(const Import&) const = default;
};

/// The rules that reshape a query only so that a source can do part of it, and so are off when pushdown is.
inline constexpr std::array<std::string_view, 5> rules_for_pushdown{
    "aggregate_in_steps", "grouping_sets_in_steps", "ship_keys", "split_averages", "split_conditional_sums"};

/// A scan in the order of one of the table's indexes.
struct OrderedScan : Scan {
  static constexpr std::string_view name = "OrderedScan";
};

/// The scan that an operator of either kind is, or null.
const Scan* as_scan(Rel rel);
/// By the source itself: in subqueries too, but not for a shipment or an import.
std::vector<TablePtr> tables_read_by(Rel rel);

/// The operators of a kind that a source runs as part of `rel`.
template <class Op>
std::vector<const Op*> find_in_source(Rel rel) {
  std::vector<const Op*> found;
  if (rel.is<Op>()) found.push_back(rel.as<Op>());
  if (rel.is<Shipment>() || rel.is<Import>()) return found;
  for (Rel input : rel.inputs()) append_all(found, find_in_source<Op>(logical(input)));
  return found;
}

/// The key filters in the right input of a source's own join, which take their value from each left row in turn.
std::vector<const KeyFilter*> correlated_keys(const Join& join);
/// All others, which are filled by an operator in Tufa.
std::vector<const KeyFilter*> awaited_keys(Rel rel);
/// Whether its statements can be written only as the query runs.
bool has_cargo(const Converter& converter);

class ShippedKeys;
using ShippedRows = std::map<const Shipment*, std::vector<std::vector<Value>>>;

/// What goes into a source, and is known only as the query runs.
struct Cargo {
  std::vector<std::pair<const KeyFilter*, std::shared_ptr<ShippedKeys>>> keys;
  ShippedRows rows;
};

/// The rows for a shipment turn out to be too many, or more than the source can be told. It is thrown before the query
/// gives any row, so that it can be planned again without the rule.
struct ShipmentFailed : std::exception {
  static constexpr std::string_view rule = "ship_rows";
};

struct Delivery;

/// What a source is asked for. It owns all that it points to, since a read may outlive its query.
struct ReadRequest {
  /// The statement, after the label as a comment.
  std::string labelled_statement() const;

  std::vector<TablePtr> tables;     // One, unless the source is sent a join.
  std::vector<ColumnInfo> columns;  // May be empty, when only the number of rows matters.
  std::string statement;            // In the source's language. Empty for a source that only scans.
  std::any native;                  // What else its convention has to tell its connection.
  bool regroups = false;            // The columns of tables come as expressions, whose types may be wider.
  std::string label;                // Names the query, for the source's own logs.
  std::vector<Value> arguments;     // For $1, $2 and so on.
  double expected_rows = 0;
  /// Not zero for a short statement that is run again and again. It stands for the text and the tables' versions.
  uint64_t habit = 0;
  std::vector<std::shared_ptr<Delivery>> deliveries;  // For a cluster: one for each import.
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
  /// What its statements are written in, for plans.
  virtual std::string_view language() const { return "SQL"; }
  virtual ReadRequest request(const Converter& converter, const Columns& columns) const;
  /// For a converter that `has_cargo`: the statements that, one after another, give its rows.
  virtual std::vector<std::string> statements(const Converter& /*converter*/, const Columns& /*columns*/,
                                              const Cargo& /*cargo*/) const {
    return {};
  }
  /// Why the source cannot run an operator, given its inputs. Nothing if it can.
  virtual std::optional<std::string> obstacle_to(Builder& /*b*/, Rel /*rel*/) const { return "the source only scans"; }
  /// See `Remarks::translations`.
  virtual std::vector<size_t> translations_used(const Converter& /*converter*/, const Columns& /*columns*/) const {
    return {};
  }

  /// Whether `request` has $1, $2 and so on for a plan's arguments, and the source can be sent this value for one.
  virtual bool takes_argument(const Value& /*value*/) const { return false; }

  virtual const SourceSpeeds& speeds() const { return usual_speeds; }
  Cost cost(Rel rel, double rows, Metadata& metadata) const override;
  std::string handover(Rel converter, const Columns& columns) const override;
  Cost least_scan_cost(double rows) const override;
  std::optional<Rel> pass_down(Match& match, Rel physical) const override;
  Derivation derivation(Rel physical) const override;
  std::vector<Ordering> own_orders(Match& match, Rel physical) const override;
  /// The converter out of the source. It keeps the required order, by requiring it of the source.
  Rel convert(Match& match, Rel rel) const;

 protected:
  Rules plain_scan_rules() const;
  Rule ordered_scan_rule() const;

 private:
  std::string source_;
};

/// Of a table, or of the input of a converter.
inline const SourceConvention& source_convention(const Convention& convention) {
  return dynamic_cast<const SourceConvention&>(convention);
}

/// How a running query reaches its sources.
class SourceReader {
 public:
  virtual ~SourceReader() = default;
  using LateStatements = std::function<std::vector<std::string>()>;

  /// A query asks for all its reads before it pulls from any, in the order that it will need them. With `late`, the
  /// read waits until it is first pulled from, and then sends those in place of the request's own statement.
  virtual StreamPtr read(const Converter& converter, ReadRequest request, LateStatements late) = 0;
};

}  // namespace tufa
