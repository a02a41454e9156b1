#pragma once

#include <stdexcept>

namespace zeppole::front {

// A build that cannot go on. The message is for the build log; it is empty if the log says it all.
struct BuildError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An option that the specification's CL_INVALID_*_OPTIONS codes stand for.
struct OptionError : BuildError {
  using BuildError::BuildError;
};

}  // namespace zeppole::front
