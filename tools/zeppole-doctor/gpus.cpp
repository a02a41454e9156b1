#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "tools/zeppole-doctor/checks.h"
#include "tools/zeppole-doctor/child.h"
#include "zeppole/device.h"

namespace zeppole::doctor {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr unsigned long kIntelVendorId = 0x8086;
constexpr unsigned long kDisplayClass = 0x03;

unsigned long readNumber(const fs::path& file) {
  return std::strtoul(firstLine(file).c_str(), nullptr, 16);
}

std::string linkName(const fs::path& link) {
  std::error_code ignored;
  return fs::read_symlink(link, ignored).filename();
}

// The bus lists GPUs that have no kernel driver; a sandbox may show only those that have one.
std::set<fs::path> intelGpus() {
  std::vector<fs::path> candidates = sortedEntries("/sys/bus/pci/devices");
  for (const fs::path& node : sortedEntries("/sys/class/drm"))
    candidates.push_back(node / "device");
  std::set<fs::path> found;
  for (const fs::path& folder : candidates) {
    if (readNumber(folder / "vendor") == kIntelVendorId &&
        readNumber(folder / "class") >> 16 == kDisplayClass) {
      found.insert(fs::canonical(folder));
    }
  }
  return found;
}

bool checkKernelDriver(Report& report, const fs::path& gpu, const Device& model) {
  const std::string bound = linkName(gpu / "driver");
  const std::string wanted = model.isa >= IsaFamily::Xe2 ? "xe" : "i915";
  if (bound == "i915" || bound == "xe") {
    Report::ok(fmt::format("its kernel driver is {}", bound));
    return true;
  }
  if (!bound.empty()) {
    report.fault(fmt::format("the kernel driver {} holds it, and not {}", bound, wanted),
                 fmt::format("echo {0} | sudo tee {1}/driver_override && echo {2} | sudo tee "
                             "{1}/driver/unbind /sys/bus/pci/drivers_probe",
                             wanted, gpu.string(), gpu.filename().string()));
  } else if (firstLine("/proc/cmdline").find("nomodeset") != std::string::npos) {
    report.fault("it has no kernel driver, because Linux was started with nomodeset",
                 "take nomodeset out of /etc/default/grub, run sudo update-grub, and restart");
  } else {
    report.fault("it has no kernel driver",
                 fmt::format("sudo modprobe {0}; if that does not help, sudo dmesg | grep {0} says "
                             "whether firmware or a newer Linux is needed",
                             wanted));
  }
  return false;
}

bool isListedIn(const group& entry, const std::string& user) {
  for (char** member = entry.gr_mem; *member; ++member) {
    if (*member == user) return true;
  }
  return false;
}

void explainDenial(Report& report, const std::string& node) {
  struct stat status{};
  stat(node.c_str(), &status);
  const passwd* account = getpwuid(getuid());
  const group* owners = getgrgid(status.st_gid);
  const std::string denied =
      fmt::format("you may not open {} (mode {:o}, group {})", node, status.st_mode & ACCESSPERMS,
                  owners ? owners->gr_name : std::to_string(status.st_gid));
  constexpr mode_t kGroupAccess = S_IRGRP | S_IWGRP;
  if ((status.st_mode & kGroupAccess) != kGroupAccess || status.st_gid == 0) {
    report.fault(denied, fmt::format("sudo chgrp render {0} && sudo chmod 660 {0}", node));
  } else if (group_member(status.st_gid)) {
    report.fault(denied + ", though you are in its group",
                 "look for a denial by AppArmor or SELinux in sudo dmesg");
  } else if (!owners || !account) {
    report.fault(denied, fmt::format("start the container with --group-add {}", status.st_gid));
  } else if (isListedIn(*owners, account->pw_name)) {
    report.fault(denied + "; you joined that group after this session began",
                 "log out, and in again");
  } else {
    report.fault(denied, fmt::format("sudo usermod -aG {} {}; then log out, and in again",
                                     owners->gr_name, account->pw_name));
  }
}

bool checkRenderNode(Report& report, const fs::path& gpu) {
  std::string node;
  for (const fs::path& entry : sortedEntries(gpu / "drm")) {
    if (entry.filename().string().starts_with("renderD")) node = "/dev/dri" / entry.filename();
  }
  if (node.empty()) {
    report.fault("the kernel driver made no render node for it", "sudo dmesg | grep -E 'i915|xe '");
    return false;
  }
  // Opening wakes the GPU, which can hang.
  const ChildResult opened = runInChild(
      [&] { fmt::print("{}", open(node.c_str(), O_RDWR | O_CLOEXEC) < 0 ? errno : 0); }, 10s);
  const int error = opened.end == ChildResult::End::Returned ? std::stoi(opened.output) : ETIMEDOUT;
  const std::string failed = fmt::format("{} does not open: {}", node, std::strerror(error));
  switch (error) {
    case 0: Report::ok(fmt::format("{} opens", node)); return true;
    case EACCES: explainDenial(report, node); break;
    case ENOENT:
    case EPERM:
      report.fault(failed, fmt::format("start the container with --device {}; give a systemd "
                                       "service PrivateDevices=no and DeviceAllow=char-drm",
                                       node));
      break;
    default: report.fault(failed, "sudo dmesg | grep -E 'i915|xe '");
  }
  return false;
}

bool checkGpu(Report& report, const fs::path& gpu) {
  const auto id = static_cast<uint16_t>(readNumber(gpu / "device"));
  Report::heading(fmt::format("GPU {}, id 8086:{:04x}, revision {}", gpu.filename().string(), id,
                              readNumber(gpu / "revision")));
  const Device* model = findDeviceByPciId(id);
  if (!model) {
    Report::note("Zeppole does not know this id; it covers Broadwell to Battlemage");
    return false;
  }
  Report::ok(fmt::format("it is {} ({})", model->productName(id), model->name));
  return checkKernelDriver(report, gpu, *model) && checkRenderNode(report, gpu);
}

}  // namespace

std::vector<std::string> checkGpus(Report& report) {
  const std::set<fs::path> gpus = intelGpus();
  const int before = report.faults();
  std::vector<std::string> usable;
  for (const fs::path& gpu : gpus) {
    if (checkGpu(report, gpu)) usable.push_back(gpu.filename());
  }
  if (gpus.empty()) {
    Report::heading("GPUs");
    report.fault("the PCI bus has no Intel GPU",
                 "enable integrated graphics in the firmware's setup, or pass the GPU to this "
                 "virtual machine; zeppole-sim -- PROGRAM needs no GPU");
  } else if (usable.empty() && report.faults() == before) {
    report.fault("there is no GPU that Zeppole supports",
                 "for an older GPU, use Beignet; for a newer one, a later Zeppole");
  }
  return usable;
}

}  // namespace zeppole::doctor
