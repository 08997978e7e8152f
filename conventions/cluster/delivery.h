#pragma once

#include <functional>
#include <map>

#include "conventions/remote/digits.h"
#include "core/spill.h"

// How rows that a cluster does not hold get there.

namespace tufa {

/// A column as a cluster holds it.
struct Carried {
  enum class Form : uint8_t {
    plain,    // A boolean, an integer, a float, text or bytes.
    decimal,  // Of a fixed size.
    days,     // This and the next count from 1970.
    micros,
    text,  // A value that the cluster has no type for. It only passes it along.
  };

  static bool is_possible(Type type) {
    return type.id != TypeId::unknown && !type.has_records() && !is_catalog_type(type.id) &&
           element_of(type.id) != TypeId::geometry;
  }

  Form form() const {
    if (type.id == TypeId::numeric) return digits ? Form::decimal : Form::text;
    if (datetime_types.contains(type.id)) return type.id == TypeId::date ? Form::days : Form::micros;
    constexpr TypeSet plain_types = integer_types | float_types | text_types | TypeId::boolean | TypeId::bytea;
    return plain_types.contains(type.id) ? Form::plain : Form::text;
  }

  std::string name;  // For errors.
  Type type;
  std::optional<Digits> digits;
};

struct JdbcLogin {
  std::string url;
  std::map<std::string, std::string> properties;  // The user and the password are among them.
};

class Dialect;

/// How another system can read an SQL source just as Tufa does.
class JdbcEndpoint {
 public:
  virtual ~JdbcEndpoint() = default;

  /// Throws if its password cannot be read.
  virtual JdbcLogin login() const = 0;
  /// What makes a new session read-only, and gives it the settings that the dialect relies on.
  virtual std::string session_statement(const Dialect& dialect) const = 0;
  /// A column of a statement in its carried form, with a decimal as text. Drivers disagree on all but the simplest
  /// types, and shift dates between calendars and zones.
  virtual std::string carried_value(const Carried& column, const std::string& name) const = 0;
  /// The statement in a form that the driver does not misread.
  virtual std::string escaped(std::string statement) const { return statement; }
};

struct Import;
class Loan;

/// The rows of one Import, which the cluster's statement reads as a table.
struct Delivery {
  static std::string table_name(size_t position) { return "input_" + std::to_string(position + 1); }
  static std::string column_name(size_t position) { return "v" + std::to_string(position + 1); }
  /// What a JDBC statement calls them. No table's own column is likely to be in the way.
  static std::string jdbc_name(size_t position) { return "tufa_" + std::to_string(position + 1); }

  bool is_by_jdbc() const { return !source.empty(); }

  const Import* import;  // Only to tell it by, since the plan may be gone.
  std::vector<Carried> columns;

  // From Tufa. The rows are all there before the cluster's statement is released.
  std::unique_ptr<BatchStore> rows;
  size_t most_bytes = 0;

  // Or else from a source, by JDBC.
  std::string source;
  size_t wanted_ranges = 1;
  /// Gives up to so many statements, whose rows together are all. It points into the plan.
  std::function<std::vector<std::string>(size_t ranges)> write;
  std::string session_statement;

  // These are filled in when the query takes its connections.
  std::vector<std::string> statements;
  JdbcLogin login;
  std::string label;  // Each statement is to start with this comment.
  std::shared_ptr<Loan> loan;
};

}  // namespace tufa
