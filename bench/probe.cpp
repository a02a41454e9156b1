// Times one OpenCL driver, which the environment picks. `./dev bench` runs it, in a fresh process
// for each probe, and reads the "figure NAME VALUE" lines. Times are in microseconds, memory in
// MiB.
#include <CL/cl_ext.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>

#include "utests/support/opencl.h"
#include "utests/support/process.h"

namespace zeppole::test {
namespace {

constexpr std::string_view kSmallProgram = R"(
kernel void saxpy(global float* y, global const float* x, float a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
})";
constexpr size_t kItems = 256;
constexpr size_t kSmallBytes = kItems * sizeof(float);
constexpr size_t kLargeBytes = 16 << 20;

void report(const char* name, double value) { std::printf("figure %s %g\n", name, value); }

double timeOnce(auto&& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// The median over rounds of the time for one action. Each round ends when the queue is empty, so
// work that a driver puts off is counted too.
double timeEach(int count, auto&& action) {
  std::array<double, 9> rounds;
  for (double& round : rounds) {
    round = timeOnce([&] {
      for (int i = 0; i < count; ++i) action();
      check(clFinish(gpu().queue));
    });
  }
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2] / count;
}

double statusMib(const std::string& process, const std::string& key) {
  const std::string status = readText("/proc/" + process + "/status");
  const size_t found = status.find(key);
  return found == std::string::npos ? 0 : std::stod(status.substr(found + key.size())) / 1024;
}

// The peak of this process, and that of its children: a compiler that runs apart.
void reportMemory() {
  report("memory", statusMib("self", "VmHWM:"));
  std::ifstream children("/proc/thread-self/children");
  double compiler = 0;
  for (std::string child; children >> child;) compiler += statusMib(child, "VmHWM:");
  report("compiler-memory", compiler);
}

// Some drivers generate code only when the kernels are created.
void buildAndCreateKernels(std::string_view source, const std::string& options) {
  const Program program = build(source, options);
  cl_uint count = 0;
  check(clCreateKernelsInProgram(program, 0, nullptr, &count));
  std::vector<Kernel> kernels(count);
  if (count != 0) check(clCreateKernelsInProgram(program, count, kernels[0].address(), nullptr));
}

void start() {
  // The simulator loads itself at the first open; a real kernel driver is already there.
  close(open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC));
  report("start", timeOnce(gpu));
  report("first-build", timeOnce([] { buildAndCreateKernels(kSmallProgram, {}); }));
  std::vector<float> y(kItems);
  run(kSmallProgram, {kItems}, y, std::vector<float>(kItems), 1.0F);
  reportMemory();
}

// One build, with the compiler already loaded.
void compile(const std::string& path, const std::string& options) {
  const std::string source = readText(path);
  buildAndCreateKernels(kSmallProgram, {});
  report("build", timeOnce([&] { buildAndCreateKernels(source, options); }));
  reportMemory();
}

struct Saxpy {
  cl_command_queue queue = gpu().queue;
  Kernel kernel = makeKernel(build(kSmallProgram));
  Memory y = makeBuffer(std::vector<float>(kItems));
  Memory x = makeBuffer(std::vector<float>(kItems));
  float factor = 0;

  Saxpy() { run(kernel, {kItems}, y, x, factor); }

  void enqueue(cl_event* done = nullptr, const cl_event* after = nullptr) {
    ++factor;
    check(clSetKernelArg(kernel, 2, sizeof factor, &factor));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, nullptr, after ? 1 : 0, after,
                                 done));
  }
};

void launch() {
  Saxpy saxpy;
  report("launch", timeEach(2000, [&] { saxpy.enqueue(); }));
}

// From a command buffer if the driver has them in our revision, and else one by one.
void replay() {
  constexpr int kLaunches = 100;
  Saxpy saxpy;
#define EXTENSION(name) \
  reinterpret_cast<name##_fn>(clGetExtensionFunctionAddressForPlatform(gpu().platform, #name))
  const auto offered = info<std::vector<cl_name_version>>(clGetDeviceInfo, gpu().device,
                                                          CL_DEVICE_EXTENSIONS_WITH_VERSION);
  if (std::ranges::none_of(offered, [](const cl_name_version& row) {
        return row.name == std::string_view(CL_KHR_COMMAND_BUFFER_EXTENSION_NAME) &&
               row.version < CL_MAKE_VERSION(0, 9, 5);
      })) {
    return report("replay", timeEach(20, [&] {
                    for (int i = 0; i < kLaunches; ++i) saxpy.enqueue();
                  }));
  }
  const std::array<cl_properties, 3> list = {CL_COMMAND_BUFFER_FLAGS_KHR,
                                             CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR};
  cl_command_buffer_khr commands =
      create(EXTENSION(clCreateCommandBufferKHR), 1, &saxpy.queue, list.data());
  for (int i = 0; i < kLaunches; ++i) {
    check(EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, saxpy.kernel, 1, nullptr,
                                               &kItems, nullptr, 0, nullptr, nullptr, nullptr));
  }
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  const auto enqueue = EXTENSION(clEnqueueCommandBufferKHR);
  report("replay",
         timeEach(20, [&] { check(enqueue(0, nullptr, commands, 0, nullptr, nullptr)); }));
  check(EXTENSION(clReleaseCommandBufferKHR)(commands));
}

void waits() {
  Saxpy saxpy;
  report("launch-finish", timeEach(200, [&] {
           saxpy.enqueue();
           check(clFinish(saxpy.queue));
         }));
  report("launch-wait", timeEach(200, [&] {
           Event done;
           saxpy.enqueue(done.address());
           check(clWaitForEvents(1, done.address()));
         }));
  float result = 0;
  report("launch-read", timeEach(200, [&] {
           saxpy.enqueue();
           check(clEnqueueReadBuffer(saxpy.queue, saxpy.y, CL_FALSE, 0, sizeof result, &result, 0,
                                     nullptr, nullptr));
         }));
  Event last;
  report("event-chain", timeEach(1000, [&] {
           Event next;
           saxpy.enqueue(next.address(), last ? last.address() : nullptr);
           last = std::move(next);
         }));
}

// Times an action on two buffers and an array on the host, all small, then all large.
void timeOnBuffers(const std::string& name, auto&& action) {
  for (const bool large : {false, true}) {
    std::vector<uint8_t> host(large ? kLargeBytes : kSmallBytes, 1);
    const Memory first = makeBuffer(host);
    const Memory second = makeBuffer(host);
    report(((large ? "large-" : "small-") + name).c_str(), timeEach(large ? 2 : 200, [&] {
             action(gpu().queue, first, second, host.data(), host.size());
           }));
  }
}

void transfers() {
  timeOnBuffers("create", [](auto, cl_mem, cl_mem, void*, size_t size) { makeBuffer(size); });
  timeOnBuffers("initialise",
                [](auto, cl_mem, cl_mem, void* host, size_t size) { makeBuffer(size, host); });
  timeOnBuffers("read", [](auto, cl_mem from, cl_mem, void* host, size_t size) {
    readBuffer(from, host, size);
  });
  timeOnBuffers("write", [](auto queue, cl_mem to, cl_mem, void* host, size_t size) {
    check(clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, size, host, 0, nullptr, nullptr));
  });
  timeOnBuffers("map", [](auto queue, cl_mem buffer, cl_mem, void*, size_t size) {
    void* mapped = create(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                          size, 0, nullptr, nullptr);
    check(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
  });
}

void copies() {
  timeOnBuffers("copy", [](auto queue, cl_mem from, cl_mem to, void*, size_t size) {
    check(clEnqueueCopyBuffer(queue, from, to, 0, 0, size, 0, nullptr, nullptr));
  });
  timeOnBuffers("fill", [](auto queue, cl_mem to, cl_mem, void* pattern, size_t size) {
    check(clEnqueueFillBuffer(queue, to, pattern, 4, 0, size, 0, nullptr, nullptr));
  });
}

void images() {
  cl_command_queue queue = gpu().queue;
  for (const bool large : {false, true}) {
    const size_t side = large ? 2048 : 16;
    const auto make = [&] {
      const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
      const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, side, side};
      return Memory(create(clCreateImage, gpu().context, 0, &format, &shape, nullptr));
    };
    const Memory first = make();
    const Memory second = make();
    std::vector<float> host(side * side);
    const size_t origin[3] = {};
    const size_t box[] = {side, side, 1};
    const auto time = [&](const std::string& name, auto&& action) {
      report(((large ? "large-" : "small-") + name).c_str(), timeEach(large ? 2 : 200, action));
    };
    time("create", make);
    time("write", [&] {
      check(clEnqueueWriteImage(queue, first, CL_TRUE, origin, box, 0, 0, host.data(), 0, nullptr,
                                nullptr));
    });
    time("read", [&] {
      check(clEnqueueReadImage(queue, first, CL_TRUE, origin, box, 0, 0, host.data(), 0, nullptr,
                               nullptr));
    });
    time("copy", [&] {
      check(clEnqueueCopyImage(queue, first, second, origin, origin, box, 0, nullptr, nullptr));
    });
    time("fill", [&] {
      check(clEnqueueFillImage(queue, first, host.data(), origin, box, 0, nullptr, nullptr));
    });
  }
}

// The share of a long wait that the waiting thread spends on the CPU.
void longWait() {
  const Kernel kernel = makeKernel(build(R"(kernel void spin(global float* x) {
    float value = x[0];
    for (int i = 0; i < 1 << 21; ++i) value = value * value + 0.25f;
    x[0] = value;
  })"));
  const Memory x = makeBuffer(std::vector<float>(1));
  const auto busyMicroseconds = [] {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
  };
  run(kernel, {1}, x);
  const double before = busyMicroseconds();
  const double waited = timeOnce([&] {
    run(kernel, {1}, x);
    check(clFinish(gpu().queue));
  });
  report("busy", (busyMicroseconds() - before) / waited);
}

void compileAndLink() {
  int round = 0;
  report("compile-link", timeEach(1, [&] {
           // A new constant each time, so that no cache can answer.
           const std::string source = "kernel void scale(global int* p) { p[get_global_id(0)] *= " +
                                      std::to_string(++round) + "; }";
           const char* text = source.c_str();
           Program object = create(clCreateProgramWithSource, gpu().context, 1, &text, nullptr);
           check(clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
           const Program linked = create(clLinkProgram, gpu().context, 0, nullptr, "", 1,
                                         object.address(), nullptr, nullptr);
           makeKernel(linked);
         }));
}

void probe(const std::vector<std::string>& words) {
  if (words.size() == 3 && words[0] == "compile") return compile(words[1], words[2]);
  const std::pair<std::string, void (*)()> probes[] = {
      {"start", start},         {"launch", launch},  {"waits", waits},
      {"transfers", transfers}, {"copies", copies},  {"link", compileAndLink},
      {"images", images},       {"sleep", longWait}, {"replay", replay}};
  std::string usage = "usage: zeppole-bench compile FILE OPTIONS";
  for (const auto& [name, function] : probes) {
    if (words.size() == 1 && words[0] == name) return function();
    usage += " | " + name;
  }
  throw std::runtime_error(usage);
}

}  // namespace
}  // namespace zeppole::test

int main(int argc, char** argv) try {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that a compiler that detaches itself is still a child
  zeppole::test::probe({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
