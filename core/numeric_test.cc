#include "core/types/numeric.h"

#include <gtest/gtest.h>

#include <random>

#include "core/error.h"

namespace tufa {
namespace {

Numeric number(std::string_view text) { return Numeric::parse(text); }

/// Up to 30 digits, so that about half are too large for a machine word.
Numeric random_number(std::mt19937& dice) {
  std::string digits(1 + dice() % 30, '0');
  for (char& digit : digits) digit = static_cast<char>(dice() % 3 == 0 ? '9' : '0' + dice() % 10);
  return number(fmt::format("{}{}e-{}", dice() % 2 == 0 ? "-" : "", digits, dice() % 8));
}

TEST(Numeric, KeepsItsScale) {
  EXPECT_EQ((number("1.10") * number("2.0")).to_string(), "2.200");
  EXPECT_EQ((number("1") / number("3")).to_string(), "0.33333333333333333333");
  EXPECT_EQ((number("9223372036854775807") + number("0.1")).to_string(), "9223372036854775807.1");
}

TEST(Numeric, RoundsHalvesAwayFromZero) {
  EXPECT_EQ(number("-2.5").rounded(0).to_string(), "-3");
  EXPECT_EQ(number("150").rounded(-2).to_string(), "200");
  EXPECT_THROW(number("99.995").fitted(4, 2), SqlError);
}

TEST(Numeric, NanIsTheGreatest) {
  EXPECT_GT(Numeric::nan(), Numeric::infinity(1));
  EXPECT_EQ(Numeric::nan(), Numeric::nan());
}

TEST(Numeric, ObeysArithmeticAcrossRepresentations) {
  std::mt19937 dice(1);
  for (int round = 0; round < 5000; ++round) {
    Numeric a = random_number(dice);
    Numeric b = random_number(dice);
    Numeric c = random_number(dice);
    SCOPED_TRACE(a.to_string() + ", " + b.to_string() + ", " + c.to_string());
    ASSERT_EQ(a + b - b, a);
    ASSERT_EQ((a + b - b).hash(), a.hash());
    ASSERT_EQ(a * (b + c), a * b + a * c);
    ASSERT_EQ(a < b, (a - b).sign() < 0);
    ASSERT_EQ(number(a.to_string()).to_string(), a.to_string());
    ASSERT_TRUE(b.is_zero() || (a * b) / b == a);
  }
}

}  // namespace
}  // namespace tufa
