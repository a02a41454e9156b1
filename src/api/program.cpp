#include "src/core/program.h"

#include <cstring>

#include "src/api/api.h"

using namespace zeppole;
using namespace zeppole::api;
using core::Context;
using core::Program;
using protocol::BinaryKind;

namespace {

using Notify = void(CL_CALLBACK*)(cl_program, void*);

void checkBuildArguments(const Context& context, cl_uint count, const cl_device_id* devices,
                         Notify notify, const void* data) {
  require((count == 0) == (devices == nullptr), CL_INVALID_VALUE,
          "the device list and its length disagree");
  require(notify || !data, CL_INVALID_VALUE, "user data without a callback");
  for (cl_device_id device : std::span(devices, count)) requireDevice(context, device);
}

std::string textOf(const char* options) { return options ? options : ""; }

// Builds run to their end within the call, so the callback comes from there too.
void conclude(Program& program, cl_int outcome, Notify notify, void* data) {
  if (notify) notify(&program, data);
  require(outcome == CL_SUCCESS, outcome, "the build failed; see its log");
}

std::string kernelNames(const gpu::Module& module) {
  std::string names;
  for (const gpu::Kernel& kernel : module.kernels()) {
    names.append(names.empty() ? "" : ";").append(kernel.source->name);
  }
  return names;
}

// The application passes an array of pointers, which stays as it is.
Answer writeBinary(Program& program, size_t capacity, void* value) {
  unsigned char* target = nullptr;
  if (value && capacity >= sizeof target) target = *static_cast<unsigned char**>(value);
  if (target) std::ranges::copy(program.exportBinary(), target);
  return target;
}

cl_program_binary_type binaryType(BinaryKind kind) {
  switch (kind) {
    case BinaryKind::Object: return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    case BinaryKind::Library: return CL_PROGRAM_BINARY_TYPE_LIBRARY;
    case BinaryKind::Executable: return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    default: return CL_PROGRAM_BINARY_TYPE_NONE;
  }
}

}  // namespace

cl_program clCreateProgramWithSource(cl_context handle, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* status) {
  return create(status, [&] {
    Context& context = get<Context>(handle);
    require(count != 0 && strings, CL_INVALID_VALUE, "no source");
    std::string source;
    for (cl_uint i = 0; i < count; ++i) {
      require(strings[i] != nullptr, CL_INVALID_VALUE, "a part of the source is null");
      // Applications often count the closing zero into a length.
      source.append(strings[i], lengths && lengths[i] != 0 ? strnlen(strings[i], lengths[i])
                                                           : std::strlen(strings[i]));
    }
    return Program::fromSource(context, std::move(source)).publish();
  });
}

cl_program clCreateProgramWithBinary(cl_context handle, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries,
                                     cl_int* binaryStatus, cl_int* status) {
  return create(status, [&] {
    Context& context = get<Context>(handle);
    require(count != 0 && devices, CL_INVALID_VALUE, "no devices");
    checkBuildArguments(context, count, devices, nullptr, nullptr);
    require(lengths && binaries, CL_INVALID_VALUE, "no binaries");
    const auto report = [&](cl_int code) {
      std::fill_n(binaryStatus, binaryStatus ? count : 0, code);
    };
    try {
      require(lengths[0] != 0 && binaries[0], CL_INVALID_VALUE, "the binary is empty");
      const auto program = Program::fromBinary(context, {binaries[0], lengths[0]});
      report(CL_SUCCESS);
      return program.publish();
    } catch (...) {
      report(core::currentError().code);
      throw;
    }
  });
}

cl_program clCreateProgramWithIL(cl_context handle, const void* il, size_t length, cl_int* status) {
  return create(status, [&] {
    Context& context = get<Context>(handle);
    require(il && length != 0, CL_INVALID_VALUE, "no IL");
    return Program::fromIl(context, {static_cast<const uint8_t*>(il), length}).publish();
  });
}

cl_int clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size,
                                          const void* value) {
  return call([&] {
    Program& program = get<Program>(handle);
    program.specialize(id, {static_cast<const uint8_t*>(value), value ? size : 0});
  });
}

cl_program clCreateProgramWithBuiltInKernels(cl_context handle, cl_uint count,
                                             const cl_device_id* devices, const char* /*names*/,
                                             cl_int* status) {
  return create(status, [&]() -> cl_program {
    checkBuildArguments(get<Context>(handle), count, devices, nullptr, nullptr);
    throw Error{CL_INVALID_VALUE, "there are no built-in kernels"};
  });
}

cl_int clRetainProgram(cl_program handle) { return retain<Program>(handle); }
cl_int clReleaseProgram(cl_program handle) { return release<Program>(handle); }

cl_int clBuildProgram(cl_program handle, cl_uint count, const cl_device_id* devices,
                      const char* options, Notify notify, void* data) {
  return call([&] {
    Program& program = get<Program>(handle);
    checkBuildArguments(*program.context, count, devices, notify, data);
    conclude(program, program.build(textOf(options)), notify, data);
  });
}

cl_int clCompileProgram(cl_program handle, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint headerCount, const cl_program* headerPrograms,
                        const char** headerNames, Notify notify, void* data) {
  return call([&] {
    Program& program = get<Program>(handle);
    checkBuildArguments(*program.context, count, devices, notify, data);
    require((headerCount == 0) == (headerPrograms == nullptr) &&
                (headerCount == 0) == (headerNames == nullptr),
            CL_INVALID_VALUE, "the header lists and their length disagree");
    std::vector<protocol::Header> headers;
    for (cl_uint i = 0; i < headerCount; ++i) {
      const Program& header = get<Program>(headerPrograms[i]);
      require(headerNames[i] != nullptr, CL_INVALID_VALUE, "a header has no name");
      require(header.source.has_value(), CL_INVALID_OPERATION, "a header has no source");
      headers.push_back({headerNames[i], *header.source});
    }
    conclude(program, program.compile(textOf(options), std::move(headers)), notify, data);
  });
}

cl_program clLinkProgram(cl_context handle, cl_uint count, const cl_device_id* devices,
                         const char* options, cl_uint inputCount, const cl_program* inputPrograms,
                         Notify notify, void* data, cl_int* status) {
  // A link that fails still gives a program, for its log.
  cl_program linked = nullptr;
  const cl_int code = call([&] {
    Context& context = get<Context>(handle);
    checkBuildArguments(context, count, devices, notify, data);
    require(inputCount != 0 && inputPrograms, CL_INVALID_VALUE, "no programs to link");
    std::vector<protocol::Bytes> inputs;
    for (cl_program input : std::span(inputPrograms, inputCount)) {
      require(get<Program>(input).context.get() == &context, CL_INVALID_PROGRAM,
              "an input belongs to another context");
      const auto build = get<Program>(input).lastBuild();
      require(build->kind == BinaryKind::Object || build->kind == BinaryKind::Library,
              CL_INVALID_OPERATION, "an input is no object or library");
      inputs.push_back(build->binary);
    }
    const auto program = Program::forLinking(context);
    const cl_int outcome = program->link(textOf(options), std::move(inputs));
    require(outcome == CL_SUCCESS || outcome == CL_LINK_PROGRAM_FAILURE, outcome,
            "the link could not begin");
    linked = program.publish();
    conclude(*program, outcome, notify, data);
  });
  if (status) *status = code;
  return linked;
}

cl_int clGetProgramInfo(cl_program handle, cl_program_info name, size_t capacity, void* value,
                        size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    Program& program = get<Program>(handle);
    switch (name) {
      case CL_PROGRAM_REFERENCE_COUNT: return program.retainCount();
      case CL_PROGRAM_CONTEXT: return cl_context{program.context.get()};
      case CL_PROGRAM_NUM_DEVICES: return cl_uint{1};
      case CL_PROGRAM_DEVICES: return cl_device_id{&program.context->device};
      case CL_PROGRAM_SOURCE: return program.source.value_or("");
      case CL_PROGRAM_IL: return program.il();
      case CL_PROGRAM_BINARY_SIZES: return program.exportBinary().size();
      case CL_PROGRAM_BINARIES: return writeBinary(program, capacity, value);
      case CL_PROGRAM_NUM_KERNELS: return program.executable()->kernels().size();
      case CL_PROGRAM_KERNEL_NAMES: return kernelNames(*program.executable());
      case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
      case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return Answer::boolean(false);
      default: unknownQuery();
    }
  });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void* value, size_t* size) {
  return query(capacity, value, size, [&]() -> Answer {
    const Program& program = get<Program>(handle);
    requireDevice(*program.context, device);
    const auto build = program.lastBuild();
    switch (name) {
      case CL_PROGRAM_BUILD_STATUS: return build->status;
      case CL_PROGRAM_BUILD_OPTIONS: return build->options;
      case CL_PROGRAM_BUILD_LOG: return build->log;
      case CL_PROGRAM_BINARY_TYPE: return binaryType(build->kind);
      case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return size_t{build->module ? build->module->program().globals.size() : 0};
      default: unknownQuery();
    }
  });
}
