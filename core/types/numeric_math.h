#pragma once

#include "core/types/numeric.h"

// Roots, logarithms and powers, correctly rounded to the number of decimals that PostgreSQL 15 chooses.

namespace tufa {

Numeric square_root(const Numeric& x);
Numeric square_root(const Numeric& x, int scale);
Numeric exponential(const Numeric& x);
Numeric natural_logarithm(const Numeric& x);
Numeric logarithm(const Numeric& base, const Numeric& x);
Numeric power(const Numeric& base, const Numeric& exponent);

// These throw unless the result is a real number, given the signs of the arguments.
void check_root(int sign);
void check_logarithm(int sign);
void check_power(int base_sign, int exponent_sign, bool is_whole_exponent);

}  // namespace tufa
