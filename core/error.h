#pragma once

#include <fmt/core.h>

#include <array>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tufa {

/// A five-character error code, as listed in PostgreSQL's appendix A.
class SqlState {
 public:
  constexpr explicit SqlState(std::string_view code) { code.copy(code_.data(), code_.size()); }

  constexpr std::string_view code() const { return {code_.data(), code_.size()}; }
  constexpr std::string_view error_class() const { return code().substr(0, 2); }
  bool operator==(const SqlState&) const = default;

 private:
  std::array<char, 5> code_{'0', '0', '0', '0', '0'};
};

namespace sqlstate {
inline constexpr SqlState success{"00000"};
inline constexpr SqlState warning{"01000"};
inline constexpr SqlState cannot_connect{"08001"};
inline constexpr SqlState connection_failure{"08006"};
inline constexpr SqlState protocol_violation{"08P01"};
inline constexpr SqlState feature_not_supported{"0A000"};
inline constexpr SqlState cardinality_violation{"21000"};
inline constexpr SqlState data_exception{"22000"};
inline constexpr SqlState numeric_out_of_range{"22003"};
inline constexpr SqlState null_value_not_allowed{"22004"};
inline constexpr SqlState invalid_datetime_format{"22007"};
inline constexpr SqlState datetime_overflow{"22008"};
inline constexpr SqlState invalid_time_zone_offset{"22009"};
inline constexpr SqlState invalid_use_of_escape_character{"2200C"};
inline constexpr SqlState substring_error{"22011"};
inline constexpr SqlState division_by_zero{"22012"};
inline constexpr SqlState invalid_preceding_or_following_size{"22013"};
inline constexpr SqlState invalid_argument_for_ntile{"22014"};
inline constexpr SqlState interval_field_overflow{"22015"};
inline constexpr SqlState invalid_argument_for_nth_value{"22016"};
inline constexpr SqlState invalid_regular_expression{"2201B"};
inline constexpr SqlState invalid_argument_for_logarithm{"2201E"};
inline constexpr SqlState invalid_argument_for_power{"2201F"};
inline constexpr SqlState invalid_argument_for_width_bucket{"2201G"};
inline constexpr SqlState invalid_limit{"2201W"};
inline constexpr SqlState invalid_offset{"2201X"};
inline constexpr SqlState invalid_byte_sequence{"22021"};
inline constexpr SqlState invalid_parameter_value{"22023"};
inline constexpr SqlState invalid_escape_sequence{"22025"};
inline constexpr SqlState array_subscript_error{"2202E"};
inline constexpr SqlState invalid_text_representation{"22P02"};
inline constexpr SqlState invalid_binary_representation{"22P03"};
inline constexpr SqlState untranslatable_character{"22P05"};
inline constexpr SqlState active_transaction{"25001"};
inline constexpr SqlState read_only_transaction{"25006"};
inline constexpr SqlState no_active_transaction{"25P01"};
inline constexpr SqlState in_failed_transaction{"25P02"};
inline constexpr SqlState idle_in_transaction_timeout{"25P03"};
inline constexpr SqlState undefined_prepared_statement{"26000"};
inline constexpr SqlState invalid_authorization{"28000"};
inline constexpr SqlState invalid_password{"28P01"};
inline constexpr SqlState dependent_objects_still_exist{"2BP01"};
inline constexpr SqlState undefined_cursor{"34000"};
inline constexpr SqlState undefined_savepoint{"3B001"};
inline constexpr SqlState undefined_database{"3D000"};
inline constexpr SqlState undefined_schema{"3F000"};
inline constexpr SqlState insufficient_privilege{"42501"};
inline constexpr SqlState syntax_error{"42601"};
inline constexpr SqlState invalid_name{"42602"};
inline constexpr SqlState duplicate_column{"42701"};
inline constexpr SqlState ambiguous_column{"42702"};
inline constexpr SqlState undefined_column{"42703"};
inline constexpr SqlState undefined_object{"42704"};
inline constexpr SqlState duplicate_alias{"42712"};
inline constexpr SqlState ambiguous_function{"42725"};
inline constexpr SqlState grouping_error{"42803"};
inline constexpr SqlState datatype_mismatch{"42804"};
inline constexpr SqlState wrong_object_type{"42809"};
inline constexpr SqlState cannot_coerce{"42846"};
inline constexpr SqlState undefined_function{"42883"};
inline constexpr SqlState undefined_table{"42P01"};
inline constexpr SqlState undefined_parameter{"42P02"};
inline constexpr SqlState duplicate_cursor{"42P03"};
inline constexpr SqlState duplicate_prepared_statement{"42P05"};
inline constexpr SqlState duplicate_table{"42P07"};
inline constexpr SqlState ambiguous_parameter{"42P08"};
inline constexpr SqlState ambiguous_alias{"42P09"};
inline constexpr SqlState invalid_column_reference{"42P10"};
inline constexpr SqlState invalid_cursor_definition{"42P11"};
inline constexpr SqlState invalid_object_definition{"42P17"};
inline constexpr SqlState indeterminate_datatype{"42P18"};
inline constexpr SqlState invalid_recursion{"42P19"};
inline constexpr SqlState windowing_error{"42P20"};
inline constexpr SqlState disk_full{"53100"};
inline constexpr SqlState out_of_memory{"53200"};
inline constexpr SqlState too_many_connections{"53300"};
inline constexpr SqlState program_limit_exceeded{"54000"};
inline constexpr SqlState statement_too_complex{"54001"};
inline constexpr SqlState too_many_columns{"54011"};
inline constexpr SqlState too_many_arguments{"54023"};
inline constexpr SqlState not_in_prerequisite_state{"55000"};
inline constexpr SqlState cannot_change_setting{"55P02"};
inline constexpr SqlState query_canceled{"57014"};
inline constexpr SqlState admin_shutdown{"57P01"};
inline constexpr SqlState idle_session_timeout{"57P05"};
inline constexpr SqlState system_error{"58000"};
inline constexpr SqlState io_error{"58030"};
inline constexpr SqlState config_file_error{"F0000"};
inline constexpr SqlState source_error{"HV000"};
inline constexpr SqlState source_schema_changed{"HV021"};
inline constexpr SqlState internal_error{"XX000"};
}  // namespace sqlstate

/// What ends a query. The message is one lower-case fact; the detail and the hint are sentences.
class SqlError : public std::exception {
 public:
  template <class... Args>
  SqlError(SqlState state, fmt::format_string<Args...> format, Args&&... args)
      : state(state), message(fmt::format(format, std::forward<Args>(args)...)) {}

  /// Points at a byte of the query text, unless the error already points somewhere. A negative offset is no place.
  SqlError at(int byte_offset) &&;
  SqlError with_hint(std::string text) &&;
  SqlError with_detail(std::string text) &&;

  const char* what() const noexcept override { return message.c_str(); }

  SqlState state;
  std::string message;
  std::string detail;
  std::string hint;
  std::string source;  // The one that was being read, if the error may quote its data.
  std::optional<int> offset;
  std::string_view routine;  // A literal: where PostgreSQL would have raised it, if its drivers go by that.
};

/// SQLSTATE 0A000 for a construct that PostgreSQL has and Tufa lacks.
SqlError not_supported(std::string_view construct);
SqlError invalid_input(std::string_view type_name, std::string_view text);
[[noreturn]] void throw_out_of_range(std::string_view type_name);
[[noreturn]] void throw_division_by_zero();
/// Throws SQLSTATE 54000 for a value that is larger than PostgreSQL's 1 GB.
void check_value_size(double bytes);

/// The exception being handled, as an error that a client can be sent.
SqlError current_error();

}  // namespace tufa
