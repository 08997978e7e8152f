#pragma once

#include "server/engine/result.h"
#include "server/engine/session_view.h"

namespace tufa {

/// Whether the error may come of a catalog that is out of date, which it may ask the sources about. If so, their
/// catalogs are read afresh next time.
bool blames_catalog(const Setup& setup, const TablesBySource& tables, const SqlError& error,
                    const Cancellation& cancellation);

/// Finds the tables that one statement names: in pg_catalog, or among the sources on its search path. What its user
/// is not granted, it does not find.
class TableFinder final : public Catalog {
 public:
  TableFinder(const SessionView& session, const Cancellation& cancellation)
      : session_(session), setup_(*session.setup), cancellation_(cancellation) {}

  TablePtr find_table(const TableName& given) override;
  const View* find_view(const TableName& given) override;
  bool is_opaque(const View& view) const override { return is_configured(&view) && !own_grants().is_everything(); }
  bool is_configured(const View* view) const;
  /// Whether a view has led to something that the user could not have read directly.
  bool goes_past_grants() const { return goes_past_grants_; }
  /// Makes it fail at once where it would have to ask that source.
  void avoid(const Source& source, SqlError reason) { avoided_.emplace(&source, std::move(reason)); }

  /// With an empty list for a source whose table has gone.
  TablesBySource found() const;
  /// Those of the tables that have been found, in the order that they first were.
  std::vector<const SourceConvention*> conventions() const;
  /// The query's columns, each with the table that it is from.
  std::vector<ResultColumn> describe(const Query& query, const Columns& columns) const;
  /// Those that the statement itself has named.
  const std::vector<std::string>& temporary_views_named() const { return temporary_views_named_; }
  bool blames_catalog(const SqlError& error) const {
    return tufa::blames_catalog(setup_, found(), error, cancellation_);
  }
  /// When the first of the answers that it has had from the sources' catalogs expires.
  Source::Expiry good_until() const { return good_until_; }

 private:
  struct Place {
    Source* source;  // Null for one of the system's tables.
    std::string schema;
    std::string table;
    bool is_in_catalog = true;  // As the user sees that, with the same columns.
  };

  const Grants& own_grants() const { return session_.rights.grants(); }
  /// A configured view may read anything.
  const Grants& grants_for(const TableName& name) const {
    return is_configured(name.within) ? Grants::everything() : own_grants();
  }
  /// The same name without the database, if it starts with that.
  TableName within_database(TableName name) const;
  TablePtr find_in_system(const TableName& name) const;
  std::vector<Source*> sources_for(const TableName& name) const;
  /// Empty for the source's own.
  std::optional<std::string> find_schema(const TableName& name, Source& source, Source::Look look) const;
  std::vector<std::string> view_names(const Grants& grants) const;
  /// Adds the names of the tables that it passes over to `seen`.
  std::optional<Place> find_place(const TableName& name, Source::Look look, std::vector<std::string>& seen) const;
  Place require_place(const TableName& name) const;

  const SessionView& session_;
  const Setup& setup_;
  const Cancellation& cancellation_;
  std::map<const Source*, SqlError> avoided_;
  std::vector<std::pair<Place, TablePtr>> found_;
  std::vector<std::string> temporary_views_named_;
  bool goes_past_grants_ = false;
  mutable Source::Expiry good_until_ = Source::Expiry::max();
};

}  // namespace tufa
