#include "src/core/object.h"

#include <new>
#include <stdexcept>

#include "backend/zebin/program.h"

namespace zeppole::core {

Error currentError() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {CL_OUT_OF_HOST_MEMORY, "out of memory"};
  } catch (const std::length_error&) {
    return {CL_OUT_OF_HOST_MEMORY, "out of memory"};
  } catch (const zebin::Error& error) {
    return {CL_INVALID_BINARY, error.what()};
  } catch (const std::exception& error) {
    return {CL_OUT_OF_RESOURCES, error.what()};
  } catch (...) {
    return {CL_OUT_OF_RESOURCES, "a callback threw an exception"};
  }
}

}  // namespace zeppole::core
