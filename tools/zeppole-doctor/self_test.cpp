// All use of OpenCL, which happens only in child processes.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#include <fmt/core.h>

#include <CL/opencl.hpp>
#include <algorithm>

#include "tools/zeppole-doctor/checks.h"
#include "tools/zeppole-doctor/child.h"
#include "tools/zeppole-doctor/steps.h"

namespace zeppole::doctor {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using End = ChildResult::End;
using Values = std::vector<uint32_t>;

constexpr size_t kBytes = kItems * sizeof(uint32_t);
constexpr size_t kImageSide = 32;
constexpr std::string_view kSkipped = "skipped";

// Only the driver under test is loaded, and it explains its errors.
void isolate(const std::filesystem::path& driver) {
  const char* flags = std::getenv("ZEPPOLE_DEBUG");
  setenv("ZEPPOLE_DEBUG", fmt::format("api,{}", flags ? flags : "").c_str(), 1);
  setenv("OCL_ICD_VENDORS", driver.c_str(), 1);
  setenv("OCL_ICD_FILENAMES", driver.c_str(), 1);  // for the Khronos loader
  setenv("ZEPPOLE_CACHE", "0", 1);
}

ChildResult runOpenCl(const std::function<void()>& work, std::chrono::milliseconds limit) {
  return runInChild(
      [&] {
        try {
          work();
        } catch (const cl::BuildError& error) {
          throw std::runtime_error("the build failed:\n" + error.getBuildLog().at(0).second);
        } catch (const cl::Error& error) {
          throw std::runtime_error(fmt::format("{} gave error {}", error.what(), error.err()));
        }
      },
      limit);
}

std::vector<cl::Platform> platforms() {
  cl_uint count = 0;
  std::vector<cl::Platform> all;
  if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count != 0) cl::Platform::get(&all);
  return all;
}

std::vector<cl::Device> devicesOf(const cl::Platform& platform) {
  std::vector<cl::Device> devices;
  platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
  return devices;
}

cl::Device deviceAt(const std::string& slot) {
  for (const cl::Platform& platform : platforms()) {
    for (const cl::Device& device : devicesOf(platform)) {
      cl_device_pci_bus_info_khr at{};
      device.getInfo(CL_DEVICE_PCI_BUS_INFO_KHR, &at);
      if (slot == fmt::format("{:04x}:{:02x}:{:02x}.{:x}", at.pci_domain, at.pci_bus, at.pci_device,
                              at.pci_function)) {
        return device;
      }
    }
  }
  throw std::runtime_error("the driver does not offer this GPU");
}

bool canRun(const Step& step, const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find(step.extension) == std::string::npos)
    return false;
  if (step.harness == Harness::Images) return device.getInfo<CL_DEVICE_IMAGE_SUPPORT>();
  if (step.width == 0) return true;
  std::vector<size_t> widths;
  device.getInfo(CL_DEVICE_SUB_GROUP_SIZES_INTEL, &widths);
  return std::ranges::count(widths, step.width) != 0;
}

class Run {
 public:
  Run(const Step& step, const cl::Device& device)
      : step_(step),
        context_(device),
        queue_(context_, device, step.harness == Harness::Profiled ? CL_QUEUE_PROFILING_ENABLE : 0),
        in_(context_, CL_MEM_READ_WRITE, kBytes),
        out_(context_, CL_MEM_READ_WRITE, kBytes) {
    for (uint32_t i = 0; i < kItems; ++i) inputs_[i] = input(i);
    queue_.enqueueWriteBuffer(in_, CL_TRUE, 0, kBytes, inputs_.data());
    queue_.enqueueWriteBuffer(out_, CL_TRUE, 0, kBytes, Values(kItems).data());
    if (step.harness == Harness::NoKernel) return;
    const cl::Program program(context_, sourceOf(step));
    program.build("-cl-std=CL3.0");
    kernel_ = cl::Kernel(program, "self_test");
  }

  Values results() {
    switch (step_.harness) {
      case Harness::NoKernel: return read(in_);
      case Harness::Chain: return chain();
      case Harness::HostPointer: return withHostPointers();
      case Harness::Svm: return withSvm();
      case Harness::Transfer: return afterTransfers();
      case Harness::Images: return withImages();
      case Harness::Profiled: checkTimes(launch(out_, in_)); return read(out_);
      default: launch(out_, in_); return read(out_);
    }
  }

 private:
  template <class Memory>
  cl::Event launch(const Memory& out, const Memory& in) {
    kernel_.setArg(0, out);
    kernel_.setArg(1, in);
    const bool alone = step_.harness == Harness::OneItem;
    cl::Event done;
    queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, alone ? 1 : kItems, alone ? 1 : kGroup,
                                nullptr, &done);
    return done;
  }

  Values read(const cl::Buffer& buffer) {
    Values values(kItems);
    queue_.enqueueReadBuffer(buffer, CL_TRUE, 0, kBytes, values.data());
    return values;
  }

  Values chain() {
    for (int pair = 0; pair < 2; ++pair) {
      launch(out_, in_);
      launch(in_, out_);
    }
    return read(in_);
  }

  Values withHostPointers() {
    Values memory(2 * kItems + 2);
    std::ranges::copy(inputs_, &memory[1]);
    const cl::Buffer in(context_, CL_MEM_USE_HOST_PTR, kBytes, &memory[1]);
    const cl::Buffer out(context_, CL_MEM_USE_HOST_PTR, kBytes, &memory[kItems + 1]);
    launch(out, in);
    return read(out);
  }

  Values withSvm() {
    auto* in = static_cast<uint32_t*>(clSVMAlloc(context_(), CL_MEM_READ_WRITE, 2 * kBytes, 0));
    if (!in) throw std::runtime_error("clSVMAlloc failed");
    uint32_t* out = in + kItems;
    queue_.enqueueMapSVM(in, CL_TRUE, CL_MAP_WRITE, kBytes);
    std::ranges::copy(inputs_, in);
    queue_.enqueueUnmapSVM(in);
    launch(out, in);
    queue_.enqueueMapSVM(out, CL_TRUE, CL_MAP_READ, kBytes);
    return {out, out + kItems};
  }

  Values afterTransfers() {
    constexpr size_t kLarge = 512 * kBytes;
    const cl::Buffer filled(context_, CL_MEM_READ_WRITE, kLarge);
    const cl::Buffer copied(context_, CL_MEM_READ_WRITE, kLarge);
    queue_.enqueueFillBuffer(filled, input(0), 0, kLarge);
    queue_.enqueueCopyBuffer(filled, copied, 0, 0, kLarge);
    launch(out_, copied);
    return read(out_);
  }

  Values withImages() {
    const cl::ImageFormat format(CL_RGBA, CL_UNORM_INT8);
    const cl::Image2D source(context_, CL_MEM_COPY_HOST_PTR, format, kImageSide, kImageSide, 0,
                             inputs_.data());
    const cl::Image2D target(context_, CL_MEM_WRITE_ONLY, format, kImageSide, kImageSide);
    kernel_.setArg(2, source);
    kernel_.setArg(3, target);
    launch(out_, in_);
    if (step_.body.find("target") != std::string_view::npos) {
      queue_.enqueueCopyImageToBuffer(target, out_, {0, 0, 0}, {kImageSide, kImageSide, 1}, 0);
    }
    return read(out_);
  }

  static void checkTimes(const cl::Event& event) {
    event.wait();
    const cl_ulong queued = event.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>();
    const cl_ulong start = event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    const cl_ulong end = event.getProfilingInfo<CL_PROFILING_COMMAND_END>();
    if (queued > start || start >= end || std::chrono::nanoseconds(end - queued) > 60s) {
      throw std::runtime_error(
          fmt::format("queued at {} ns, ran from {} to {}", queued, start, end));
    }
  }

  const Step& step_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Buffer in_, out_;
  cl::Kernel kernel_;
  Values inputs_ = Values(kItems);
};

void runStep(const Step& step, const cl::Device& device) {
  if (!canRun(step, device)) return fmt::print("{}", kSkipped);
  const Values results = Run(step, device).results();
  Values wrong;
  for (uint32_t i = 0; i < kItems; ++i) {
    if (results[i] != step.expected(i)) wrong.push_back(i);
  }
  if (wrong.empty()) return;
  throw std::runtime_error(fmt::format("{} of {} values are wrong; value {} is {:#x}, not {:#x}",
                                       wrong.size(), kItems, wrong[0], results[wrong[0]],
                                       step.expected(wrong[0])));
}

void describe(const cl::Device& device) {
  fmt::print("driver {}, {} compute units, {} MHz, {} MiB", device.getInfo<CL_DRIVER_VERSION>(),
             device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
             device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(),
             device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() >> 20);
}

void listPlatforms() {
  for (const cl::Platform& platform : platforms()) {
    fmt::print("{}; devices: {}\n", platform.getInfo<CL_PLATFORM_NAME>(),
               devicesOf(platform).size());
  }
}

}  // namespace

void checkLoader(Report& report) {
  const ChildResult result = runOpenCl(listPlatforms, 20s);
  if (result.end == End::Returned) {
    Report::note(result.output.empty() ? "applications see no platform" : "applications see:");
  } else {
    report.fault("listing the platforms fails, as it will in every application",
                 "find the broken driver with OCL_ICD_VENDORS=FILE.icd clinfo -l, and remove it");
  }
  Report::quote(result.output);
}

void runSelfTest(Report& report, const std::filesystem::path& driver, const std::string& slot,
                 const SelfTestOptions& options) {
  // With the default limit, this keeps the whole under a minute even if every step hangs.
  const Clock::time_point deadline = Clock::now() + 4 * options.stepLimit;
  const auto onDevice = [&](const std::function<void(const cl::Device&)>& work) {
    return runOpenCl(
        [&] {
          isolate(driver);
          work(deviceAt(slot));
        },
        options.stepLimit);
  };

  Report::heading("Self-test of GPU " + slot);
  const ChildResult description = onDevice(describe);
  if (description.end != End::Returned) {
    report.fault("the driver cannot open it");
    return Report::quote(description.output);
  }
  Report::ok(description.output);

  for (const Step& step : steps()) {
    if (!options.only.empty() && options.only != step.name) continue;
    const Clock::time_point start = Clock::now();
    if (start > deadline) {
      return report.fault(fmt::format("no time is left for {} and the steps after it", step.name),
                          "run them one by one, with --step NAME");
    }
    ChildResult result = onDevice([&](const cl::Device& device) { runStep(step, device); });
    const bool returned = result.end == End::Returned;
    if (returned && result.output == kSkipped) {
      Report::line("skip", fmt::format("{:<16}not offered", step.name));
    } else if (returned && (step.harness != Harness::Printf || result.output == kPrinted)) {
      Report::ok(fmt::format("{:<16}{} ms", step.name, (Clock::now() - start) / 1ms));
    } else {
      report.fault(fmt::format("{:<16}{}", step.name,
                               result.end == End::TimedOut  ? "did not end in time"
                               : result.end == End::Crashed ? "crashed"
                                                            : "failed"));
      Report::quote(result.output);
    }
  }
}

}  // namespace zeppole::doctor
