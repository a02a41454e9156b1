#include "tools/zeppole-sim/root.h"

#include <fmt/core.h>
#include <utime.h>

#include <filesystem>
#include <fstream>

namespace zeppole::sim {
namespace {

namespace fs = std::filesystem;

void check(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

void write(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  check(static_cast<bool>(std::ofstream(path) << text << std::flush),
        "cannot write " + path.string());
}

// Relative, as those in sysfs are, so that it stays inside the folder.
void link(const fs::path& path, const fs::path& target) {
  fs::create_directories(path.parent_path());
  fs::create_symlink(target.lexically_relative(path.parent_path()), path);
}

fs::path library(std::string_view name) {
  return fs::canonical(fs::canonical("/proc/self/exe").parent_path() / "../lib" / name);
}

void describePciDevice(const fs::path& pci, const fs::path& sys, const Card& card) {
  const uint16_t id = card.pciId;
  const char* driver = card.driver == KernelDriver::Xe ? "xe" : "i915";
  write(pci / "vendor", "0x8086\n");
  write(pci / "device", fmt::format("{:#06x}\n", id));
  write(pci / "subsystem_vendor", "0x8086\n");
  write(pci / "subsystem_device", "0x0000\n");
  write(pci / "revision", fmt::format("{:#04x}\n", card.revision));
  write(pci / "class", "0x030000\n");
  write(pci / "uevent", fmt::format("DRIVER={}\nPCI_CLASS=30000\nPCI_ID=8086:{:04X}\n"
                                    "PCI_SUBSYS_ID=8086:0000\nPCI_SLOT_NAME={}\n",
                                    driver, id, pci.filename().string()));
  fs::create_directories(sys / "bus/pci/drivers" / driver);
  link(pci / "driver", sys / "bus/pci/drivers" / driver);
  link(pci / "subsystem", sys / "bus/pci");
  link(sys / "bus/pci/devices" / pci.filename(), pci);
}

void describeMinor(const fs::path& pci, const fs::path& sys, const std::string& name,
                   unsigned minor) {
  const fs::path folder = pci / "drm" / name;
  write(folder / "dev", fmt::format("{}:{}\n", kDrmMajor, minor));
  write(folder / "uevent", fmt::format("MAJOR={}\nMINOR={}\nDEVNAME=dri/{}\nDEVTYPE=drm_minor\n",
                                       kDrmMajor, minor, name));
  fs::create_symlink("../../.." / pci.filename(), folder / "device");
  link(sys / "class/drm" / name, folder);
  link(sys / "dev/char" / fmt::format("{}:{}", kDrmMajor, minor), folder);
}

void describeFrequency(const fs::path& pci, const std::string& primary, const Card& card) {
  const std::string text = fmt::format("{}\n", allDevices()[card.row].maxFrequencyMhz);
  if (card.driver == KernelDriver::Xe) {
    for (const char* name : {"max_freq", "rp0_freq", "cur_freq"}) {
      write(pci / "tile0/gt0/freq0" / name, text);
    }
    return;
  }
  for (const char* name :
       {"gt_max_freq_mhz", "gt_RP0_freq_mhz", "gt_cur_freq_mhz", "gt/gt0/rps_max_freq_mhz"}) {
    write(pci / "drm" / primary / name, text);
  }
}

// The first GPU has the slot of an integrated one, unless it is a card.
void describeCard(const fs::path& root, unsigned index, const Card& card) {
  const fs::path sys = root / "sys";
  const fs::path pci = sys / (index == 0 && card.memoryBytes == 0
                                  ? "devices/pci0000:00/0000:00:02.0"
                                  : fmt::format("devices/pci0000:e0/0000:e0:{:02}.0", index));
  const unsigned minor = kRenderMinor + index;
  const std::string primary = fmt::format("card{}", index),
                    render = fmt::format("renderD{}", minor);
  describePciDevice(pci, sys, card);
  describeMinor(pci, sys, primary, index);
  describeMinor(pci, sys, render, minor);
  describeFrequency(pci, primary, card);

  const fs::path node = root / "dev/dri" / render;
  write(node, std::string(minor, '\0'));
  const utimbuf times{kNodeTime, kNodeTime};
  check(utime(node.c_str(), &times) == 0, "cannot mark " + node.string());
  if (card.denied) fs::permissions(node, fs::perms::none);
  link(node.parent_path() / "by-path" / fmt::format("pci-{}-render", pci.filename().string()),
       node);
}

}  // namespace

Root::Root(std::span<const Card> cards) {
  path_ = fs::canonical(fs::temp_directory_path()) / "zeppole-sim.XXXXXX";
  check(mkdtemp(path_.data()) != nullptr, "cannot make " + path_);
  try {
    populate(cards);
  } catch (...) {
    fs::remove_all(path_);
    throw;
  }
}

Root::~Root() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void Root::populate(std::span<const Card> cards) {
  for (unsigned index = 0; index < cards.size(); ++index) describeCard(path_, index, cards[index]);
  fs::create_symlink(library("libzeppole-sim-node.so"), path_ + kLibraryLink);
  write(path_ + kSessionFile, "");
  fs::resize_file(path_ + kSessionFile, sizeof(Session));
  session_ = Session::map(path_);
  check(session_ != nullptr, "cannot map " + path_ + kSessionFile);
  std::ranges::copy(cards, session_->cards.begin());
}

void Root::exportToChildren() const {
  std::string preload = library("libzeppole-sim-preload.so");
  // LD_PRELOAD cannot quote its separators.
  if (preload.find_first_of(" :") != std::string::npos) {
    fs::create_symlink(preload, path_ + "/preload.so");
    preload = path_ + "/preload.so";
  }
  const char* others = std::getenv("LD_PRELOAD");
  setenv("LD_PRELOAD", (others ? fmt::format("{}:{}", others, preload) : preload).c_str(), 1);
  setenv(kRootVariable, path_.c_str(), 1);
}

}  // namespace zeppole::sim
