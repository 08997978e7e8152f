#pragma once

#include "core/functions/registry.h"

namespace tufa {

/// The built-in functions, and those that look at the session or the catalog. The environment that they are called in
/// must come from a SystemCatalog.
const Functions& functions_in_a_session();

// The families, a source file each.
void add_absent_objects(Functions& functions);
void add_object_functions(Functions& functions);
void add_privilege_functions(Functions& functions);
void add_session_functions(Functions& functions);

}  // namespace tufa
