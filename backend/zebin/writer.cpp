// Writes what both NEO 22.43 and today's NEO load. The older one takes only global data symbols,
// finds them by name, and knows no .bss sections.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <unordered_set>

#include "backend/zebin/elf_format.h"
#include "backend/zebin/ze_info.h"

namespace zeppole::zebin {
namespace {

// Up to this size zeros are written out, which every runtime understands.
constexpr uint64_t kMaxWrittenZeros = 1 << 20;

template <class T>
void append(Bytes& bytes, const T& value) {
  const auto* first = reinterpret_cast<const uint8_t*>(&value);
  bytes.insert(bytes.end(), first, first + sizeof value);
}

Bytes toBytes(std::string_view text) { return {text.begin(), text.end()}; }

void appendNote(Bytes& notes, uint32_t type, const auto& value) {
  append(notes, Elf64_Nhdr{sizeof kNoteOwner, sizeof value, type});
  append(notes, kNoteOwner);
  append(notes, value);
  notes.resize((notes.size() + 3) & ~size_t{3});
}

// libelf writes only to a descriptor.
struct MemoryFile {
  const int descriptor = memfd_create("zebin", MFD_CLOEXEC);
  ~MemoryFile() { close(descriptor); }
};

class Writer {
 public:
  explicit Writer(const Program& program) : program_(program) {
    elf_version(EV_CURRENT);
    elf_.reset(checked(elf_begin(file_.descriptor, ELF_C_WRITE, nullptr)));
    header_ = checked(elf64_newehdr(elf_.get()));
    header_->e_ident[EI_DATA] = ELFDATA2LSB;
    header_->e_ident[EI_ABIVERSION] = 1;
    header_->e_type = ET_REL;
    header_->e_machine = kMachineIntelGt;
    header_->e_version = EV_CURRENT;
  }

  Bytes write() {
    // The two tables come first, because other sections point at them, and are filled last.
    header_->e_shstrndx = addSection(".strtab", {.sh_type = SHT_STRTAB});
    symbolTable_ = addSection(".symtab", {.sh_type = SHT_SYMTAB,
                                          .sh_link = header_->e_shstrndx,
                                          .sh_info = firstDataSymbol(),
                                          .sh_addralign = 8,
                                          .sh_entsize = sizeof(Elf64_Sym)});
    append(symbols_, Elf64_Sym{});
    for (const Kernel& kernel : program_.kernels) addKernel(kernel);
    addData();
    addMetadata();
    fill(symbolTable_, std::move(symbols_), 8);
    fill(header_->e_shstrndx, std::move(names_), 1);

    const int64_t size = elf_update(elf_.get(), ELF_C_WRITE);
    checked(size > 0);
    Bytes file(size);
    if (pread(file_.descriptor, file.data(), size, 0) != size) throw Error("cannot write the file");
    return file;
  }

 private:
  uint32_t firstDataSymbol() const { return 1 + program_.kernels.size(); }

  uint32_t addName(std::string_view name) {
    const uint32_t offset = names_.size();
    names_.insert(names_.end(), name.begin(), name.end());
    names_.push_back(0);
    return offset;
  }

  uint16_t addSection(std::string_view name, Elf64_Shdr header) {
    Elf_Scn* section = checked(elf_newscn(elf_.get()));
    header.sh_name = addName(name);
    *checked(elf64_getshdr(section)) = header;
    if (elf_ndxscn(section) >= SHN_LORESERVE) throw Error("the program has too many kernels");
    return elf_ndxscn(section);
  }

  uint16_t addSection(std::string_view name, const Elf64_Shdr& header, Bytes contents) {
    const uint16_t section = addSection(name, header);
    fill(section, std::move(contents), std::max<size_t>(header.sh_addralign, 1));
    return section;
  }

  Elf_Data* fill(uint16_t section, Bytes contents, size_t alignment) {
    Bytes& kept = contents_.emplace_back(std::move(contents));
    Elf_Data* data = checked(elf_newdata(elf_getscn(elf_.get(), section)));
    data->d_buf = kept.data();
    data->d_size = kept.size();
    data->d_align = alignment;
    return data;
  }

  void addRelocations(const std::string& name, uint16_t target,
                      const std::vector<Relocation>& relocations) {
    if (relocations.empty()) return;
    Bytes table;
    for (const Relocation& relocation : relocations) {
      const bool hasSymbol = relocation.type != RelocationType::PerThreadPayloadOffset;
      const uint64_t symbol = hasSymbol ? firstDataSymbol() + relocation.symbol : 0;
      append(table, Elf64_Rela{relocation.offset,
                               ELF64_R_INFO(symbol, static_cast<uint64_t>(relocation.type)),
                               relocation.addend});
    }
    addSection(".rela" + name,
               {.sh_type = SHT_RELA,
                .sh_flags = SHF_INFO_LINK,
                .sh_link = symbolTable_,
                .sh_info = target,
                .sh_addralign = 8,
                .sh_entsize = sizeof(Elf64_Rela)},
               std::move(table));
  }

  void addKernel(const Kernel& kernel) {
    const std::string name = std::string(kTextPrefix) + kernel.name;
    const uint16_t section = addSection(
        name, {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addralign = 16},
        kernel.code);
    addRelocations(name, section, kernel.relocations);
    append(symbols_, Elf64_Sym{.st_name = addName(kernel.name),
                               .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
                               .st_shndx = section,
                               .st_size = kernel.code.size()});
  }

  struct Placement {
    uint16_t written = 0;  // the sections
    uint16_t zeros = 0;
    uint64_t writtenSize = 0;
  };

  Placement addSegment(const SegmentFormat& format) {
    const Data& data = program_.*format.data;
    Bytes bytes = data.bytes;
    if (data.zeroFill <= kMaxWrittenZeros) bytes.resize(data.size());
    // Intel's runtime adds each address to what it finds there.
    for (const Relocation& relocation : data.relocations)
      std::memset(&bytes[relocation.offset], 0, patchSize(relocation.type));

    Placement placement{.writtenSize = bytes.size()};
    Elf64_Shdr header{.sh_type = SHT_PROGBITS, .sh_flags = format.flags, .sh_addralign = 16};
    const auto isHere = [&](const Symbol& symbol) {
      return &kSegments[static_cast<size_t>(symbol.segment)] == &format;
    };
    if (!bytes.empty() || std::ranges::any_of(program_.symbols, isHere)) {
      placement.written = addSection(format.name, header, std::move(bytes));
      addRelocations(std::string(format.name), placement.written, data.relocations);
    }
    if (data.zeroFill > kMaxWrittenZeros) {
      header.sh_type = SHT_NOBITS;
      placement.zeros = addSection(format.zeroFillName, header);
      fill(placement.zeros, {}, 16)->d_size = data.zeroFill;
    }
    return placement;
  }

  void addData() {
    std::array<Placement, std::size(kSegments)> placements;
    for (size_t i = 0; i < placements.size(); ++i) placements[i] = addSegment(kSegments[i]);
    std::unordered_set<std::string> taken{""};
    for (const Symbol& symbol : program_.symbols) {
      std::string name = symbol.name;
      while (!taken.insert(name).second) name += "." + std::to_string(taken.size());
      const Placement& place = placements[static_cast<size_t>(symbol.segment)];
      const bool inZeros = place.zeros != 0 && symbol.offset >= place.writtenSize;
      append(symbols_, Elf64_Sym{.st_name = addName(name),
                                 .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                                 .st_shndx = inZeros ? place.zeros : place.written,
                                 .st_value = symbol.offset - (inZeros ? place.writtenSize : 0),
                                 .st_size = symbol.size});
    }
  }

  void addMetadata() {
    addSection(".ze_info", {.sh_type = kSectionZeInfo}, toBytes(writeZeInfo(program_.kernels)));
    Bytes notes;
    for (const TargetNote& note : kTargetNotes)
      if (const uint32_t value = program_.target.*note.member) appendNote(notes, note.type, value);
    appendNote(notes, kNoteVersion, kZeInfoVersion);
    addSection(kNotesName, {.sh_type = SHT_NOTE, .sh_addralign = 4}, std::move(notes));
    if (!program_.buildOptions.empty())
      addSection(kBuildOptionsName, {.sh_type = kSectionMisc}, toBytes(program_.buildOptions));
    if (!program_.spirv.empty())
      addSection(".spv", {.sh_type = kSectionSpirv, .sh_addralign = 4}, program_.spirv);
  }

  const Program& program_;
  MemoryFile file_;
  ElfHandle elf_{nullptr, elf_end};
  Elf64_Ehdr* header_ = nullptr;
  uint16_t symbolTable_ = 0;
  Bytes names_{0};
  Bytes symbols_;
  std::deque<Bytes> contents_;  // libelf only points at them
};

}  // namespace

Bytes write(const Program& program) {
  validate(program);
  return Writer(program).write();
}

}  // namespace zeppole::zebin
