#include "src/api/api.h"
#include "src/core/memory.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Sampler;

namespace {

struct Modes {
  cl_sampler_properties normalized = CL_TRUE;
  cl_sampler_properties addressing = CL_ADDRESS_CLAMP;
  cl_sampler_properties filter = CL_FILTER_NEAREST;
};

Sampler* newSampler(core::Context& context, Modes modes, std::vector<cl_sampler_properties> list) {
  require(modes.normalized <= CL_TRUE && modes.addressing >= CL_ADDRESS_NONE &&
              modes.addressing <= CL_ADDRESS_MIRRORED_REPEAT &&
              (modes.filter == CL_FILTER_NEAREST || modes.filter == CL_FILTER_LINEAR),
          CL_INVALID_VALUE, "no such sampler mode");
  return core::make<Sampler>(context, modes.normalized != CL_FALSE, modes.addressing, modes.filter,
                             std::move(list))
      .publish();
}

}  // namespace

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int* status) {
  return create(status, [&] {
    return newSampler(get<core::Context>(context), {normalized, addressing, filter}, {});
  });
}

cl_sampler clCreateSamplerWithProperties(cl_context handle, const cl_sampler_properties* list,
                                         cl_int* status) {
  return create(status, [&] {
    auto& context = get<core::Context>(handle);
    Modes modes;
    auto properties = readProperties(list, CL_INVALID_VALUE, [&](auto name, auto value) {
      switch (name) {
        case CL_SAMPLER_NORMALIZED_COORDS: modes.normalized = value; break;
        case CL_SAMPLER_ADDRESSING_MODE: modes.addressing = value; break;
        case CL_SAMPLER_FILTER_MODE: modes.filter = value; break;
        default: throw Error{CL_INVALID_VALUE, "an unknown property"};
      }
    });
    return newSampler(context, modes, std::move(properties));
  });
}

cl_int clRetainSampler(cl_sampler handle) { return retain<Sampler>(handle); }
cl_int clReleaseSampler(cl_sampler handle) { return release<Sampler>(handle); }

cl_int clGetSamplerInfo(cl_sampler handle, cl_sampler_info name, size_t capacity, void* value,
                        size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Sampler& sampler = get<Sampler>(handle);
    switch (name) {
      case CL_SAMPLER_REFERENCE_COUNT: return sampler.retainCount();
      case CL_SAMPLER_CONTEXT: return cl_context{sampler.context.get()};
      case CL_SAMPLER_NORMALIZED_COORDS: return Answer::boolean(sampler.normalized);
      case CL_SAMPLER_ADDRESSING_MODE: return sampler.addressing;
      case CL_SAMPLER_FILTER_MODE: return sampler.filter;
      case CL_SAMPLER_PROPERTIES: return sampler.properties;
      default: unknownQuery();
    }
  });
}
