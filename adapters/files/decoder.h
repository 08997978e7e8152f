#pragma once

#include "adapters/files/guess.h"
#include "core/environment.h"
#include "core/vector.h"

namespace tufa::files {

/// Turns the cells of one column of one file into values. None is ever rounded to fit, cut or made NULL.
class Decoder {
 public:
  Decoder(Type type, bool is_declared, Spelling spelling)
      : type_(type), is_declared_(is_declared), spelling_(spelling) {}

  /// If it throws, `row` is the one at fault. The error does not say where that is.
  Vector decode(std::span<const Cell> cells, size_t& row) const;

 private:
  template <class T, class Quick>
  void append_all(std::span<const Cell> cells, size_t& row, Vector& out, Quick quick) const;
  void append(Cell cell, Vector& out) const;
  void append_array(Cell cell, Vector& out) const;
  void append_number(Cell cell, Vector& out) const;
  void append_date(Cell cell, Vector& out) const;
  std::string plain_number(Cell cell) const;
  [[noreturn]] void throw_misfit(Cell cell) const;

  Type type_;
  bool is_declared_;
  Spelling spelling_;
  Environment utc_;
};

}  // namespace tufa::files
