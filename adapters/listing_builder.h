#pragma once

#include <unordered_map>

#include "adapters/listing.h"
#include "adapters/text_rows.h"

namespace tufa {

/// Puts a listing together from queries that each cover all tables.
class ListingBuilder {
 public:
  void add(ListedTable table) {
    positions_.emplace(table.name, tables_.size());
    tables_.push_back(std::move(table));
  }

  /// Each row starts with the name of its table. One that was made between two of the queries is passed over.
  template <class AddRow>
  void add_details(const TextRows& rows, AddRow add_row) {
    for (const TextRow& row : rows) {
      if (const auto found = positions_.find(row[0]); found != positions_.end()) add_row(tables_[found->second], row);
    }
  }

  Listing finish() && { return std::move(tables_); }

 private:
  Listing tables_;
  std::unordered_map<std::string, size_t> positions_;
};

}  // namespace tufa
