#include <cstring>
#include <unordered_map>
#include <utility>

#include "backend/zebin/elf_format.h"
#include "backend/zebin/implicit_args.h"
#include "backend/zebin/ze_info.h"

namespace zeppole::zebin {
namespace {

struct Section {
  Elf_Scn* handle = nullptr;
  GElf_Shdr header{};
  std::string_view name;
  // Where the section went in the Program, for the symbols and relocations that refer to it.
  Bytes* bytes = nullptr;
  std::vector<Relocation>* relocations = nullptr;
  const SegmentFormat* segment = nullptr;
  Kernel* kernel = nullptr;
};

// Intel's runtime adds the address to what data already holds, where the model replaces it.
void moveContentsToAddend(Relocation& relocation, Bytes& data) {
  const size_t size = patchSize(relocation.type);
  if (relocation.offset > data.size() || size > data.size() - relocation.offset) return;
  uint64_t held = 0;
  std::memcpy(&held, &data[relocation.offset], size);
  std::memset(&data[relocation.offset], 0, size);
  if (relocation.type == RelocationType::AddressHigh) held <<= 32;
  relocation.addend = static_cast<int64_t>(held + relocation.addend);
}

// The code adds this immediate, which is zero so far, to the address of its payload.
void skipImplicitArgs(Kernel& kernel, uint64_t offset) {
  if (!kernel.env.hasStackCalls) return;
  if (offset > kernel.code.size() || kernel.code.size() - offset < sizeof kImplicitArgsBytes)
    throw Error("a relocation lies outside its section");
  std::memcpy(&kernel.code[offset], &kImplicitArgsBytes, sizeof kImplicitArgsBytes);
  const PayloadArgument entry{.type = ArgType::ImplicitArgBuffer};
  if (kernel.payload.empty() || kernel.payload.back() != entry) kernel.payload.push_back(entry);
}

class Reader {
 public:
  explicit Reader(std::span<const uint8_t> file) : budget_(4 * file.size()) {
    if (file.size() < sizeof(Elf64_Ehdr) || std::memcmp(file.data(), ELFMAG, SELFMAG) != 0)
      throw Error("not an ELF file");
    if (file[EI_CLASS] != ELFCLASS64 || file[EI_DATA] != ELFDATA2LSB)
      throw Error("not a 64-bit little-endian ELF file");
    elf_version(EV_CURRENT);
    // libelf does not write to an image that has the host's byte order.
    auto* image = reinterpret_cast<char*>(const_cast<uint8_t*>(file.data()));
    elf_.reset(checked(elf_memory(image, file.size())));
  }

  Program read() {
    readHeader();
    listSections();
    for (Section& section : sections_) readContents(section);
    if (!hasZeInfo_) throw Error("the file has no .ze_info section");
    if (program_.target.coreFamily == kCoreGen11Lp) program_.target.coreFamily = kCoreGen11;
    attachCode();
    for (const Section& section : sections_)
      if (section.header.sh_type == SHT_SYMTAB) readSymbols(section);
    for (const Section& section : sections_)
      if (section.header.sh_type == SHT_REL || section.header.sh_type == SHT_RELA)
        readRelocations(section);
    validate(program_);
    return std::move(program_);
  }

 private:
  // Sections and names that overlap could otherwise make a small file take any time and memory.
  void spend(size_t bytes) {
    if (bytes > budget_) throw Error("sections or names overlap");
    budget_ -= bytes;
  }

  std::string_view name(size_t table, size_t offset) {
    const std::string_view text = checked(elf_strptr(elf_.get(), table, offset));
    spend(text.size());
    return text;
  }

  Elf_Data* data(const Section& section) {
    if (section.header.sh_flags & SHF_COMPRESSED) throw Error("a section is compressed");
    spend(section.header.sh_size);
    return checked(elf_getdata(section.handle, nullptr));
  }

  template <class Container>
  Container contents(const Section& section) {
    const Elf_Data* block = data(section);
    const auto* first = static_cast<const Container::value_type*>(block->d_buf);
    return first ? Container(first, first + block->d_size) : Container();
  }

  void readHeader() {
    GElf_Ehdr header;
    checked(gelf_getehdr(elf_.get(), &header));
    if (header.e_machine == kMachineIntelGt) return;
    if (header.e_type != kTypeZebinExecutable) throw Error("an ELF file, but not a Zebin");
    Target& target = program_.target;
    (header.e_flags & kFlagMachineIsCoreFamily ? target.coreFamily : target.productFamily) =
        header.e_machine;
  }

  void listSections() {
    size_t names = 0;
    checked(elf_getshdrstrndx(elf_.get(), &names) == 0);
    sections_.emplace_back();
    for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf_.get(), handle));) {
      Section& section = sections_.emplace_back(Section{handle});
      checked(gelf_getshdr(handle, &section.header));
      if (section.header.sh_type != SHT_NULL) section.name = name(names, section.header.sh_name);
    }
  }

  void readContents(Section& section) {
    const uint32_t type = section.header.sh_type;
    if (type == kSectionZeInfo) {
      if (std::exchange(hasZeInfo_, true)) throw Error("the file has two .ze_info sections");
      program_.kernels = readZeInfo(contents<std::string_view>(section));
    } else if (type == kSectionSpirv) {
      program_.spirv = contents<Bytes>(section);
    } else if (type == kSectionMisc && section.name == kBuildOptionsName) {
      const auto options = contents<std::string_view>(section);
      program_.buildOptions = options.substr(0, options.find('\0'));
    } else if (type == SHT_NOTE && section.name == kNotesName) {
      readNotes(section);
    }
    for (const SegmentFormat& segment : kSegments) {
      Data& segmentData = program_.*segment.data;
      if (type == SHT_PROGBITS && section.name == segment.name) {
        segmentData.bytes = contents<Bytes>(section);
        section.bytes = &segmentData.bytes;
        section.relocations = &segmentData.relocations;
        section.segment = &segment;
      } else if (type == SHT_NOBITS && section.name == segment.zeroFillName) {
        segmentData.zeroFill = section.header.sh_size;
        section.segment = &segment;
      }
    }
  }

  void readNotes(const Section& section) {
    Elf_Data* notes = data(section);
    const auto* base = static_cast<const char*>(notes->d_buf);
    GElf_Nhdr note;
    size_t owner = 0;
    size_t value = 0;
    for (size_t next = 0; (next = gelf_getnote(notes, next, &note, &owner, &value)) != 0;) {
      if (note.n_namesz != sizeof kNoteOwner || note.n_descsz != sizeof(uint32_t) ||
          std::memcmp(base + owner, kNoteOwner, sizeof kNoteOwner) != 0)
        continue;
      for (const TargetNote& known : kTargetNotes)
        if (note.n_type == known.type)
          std::memcpy(&(program_.target.*known.member), base + value, sizeof(uint32_t));
    }
  }

  void attachCode() {
    std::unordered_map<std::string_view, Section*> texts;
    for (Section& section : sections_)
      if (section.header.sh_type == SHT_PROGBITS && section.name.starts_with(kTextPrefix))
        texts[section.name.substr(kTextPrefix.size())] = &section;
    for (Kernel& kernel : program_.kernels) {
      const auto found = texts.find(kernel.name);
      if (found == texts.end()) throw Error("kernel " + kernel.name + ": it has no code section");
      kernel.code = contents<Bytes>(*found->second);
      found->second->relocations = &kernel.relocations;
      found->second->kernel = &kernel;
    }
  }

  void readSymbols(const Section& table) {
    if (!elfSymbols_.empty()) throw Error("the file has two symbol tables");
    Elf_Data* entries = data(table);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(entries, i, &entry); ++i) {
      ElfSymbol& listed = elfSymbols_.emplace_back(name(table.header.sh_link, entry.st_name));
      if (entry.st_shndx >= sections_.size() || !sections_[entry.st_shndx].segment) continue;
      const Section& home = sections_[entry.st_shndx];
      const uint64_t base = home.bytes ? 0 : (program_.*home.segment->data).bytes.size();
      listed.index = static_cast<int32_t>(program_.symbols.size());
      program_.symbols.push_back({std::string(listed.name),
                                  static_cast<Segment>(home.segment - kSegments),
                                  base + entry.st_value, entry.st_size});
    }
  }

  void readRelocations(const Section& table) {
    if (table.header.sh_info >= sections_.size()) throw Error("relocations name no section");
    const Section& target = sections_[table.header.sh_info];
    if (!target.relocations) return;  // debug information
    Elf_Data* entries = data(table);
    GElf_Rel bare;
    GElf_Rela entry;
    for (int i = 0;; ++i) {
      if (gelf_getrel(entries, i, &bare))
        entry = {bare.r_offset, bare.r_info, 0};
      else if (!gelf_getrela(entries, i, &entry))
        break;
      if (GELF_R_TYPE(entry.r_info) == 0) continue;
      if (symbolName(entry) == kImplicitArgsSymbol) {
        if (target.kernel) skipImplicitArgs(*target.kernel, entry.r_offset);
        continue;
      }
      Relocation& relocation = target.relocations->emplace_back(toRelocation(entry));
      if (target.bytes) moveContentsToAddend(relocation, *target.bytes);
    }
  }

  std::string_view symbolName(const GElf_Rela& entry) const {
    const size_t index = GELF_R_SYM(entry.r_info);
    return index < elfSymbols_.size() ? elfSymbols_[index].name : "";
  }

  Relocation toRelocation(const GElf_Rela& entry) const {
    const uint64_t type = GELF_R_TYPE(entry.r_info);
    if (type > static_cast<uint64_t>(RelocationType::PerThreadPayloadOffset))
      throw Error("relocation type " + std::to_string(type) + " is not supported");
    Relocation relocation{entry.r_offset, static_cast<RelocationType>(type), 0, entry.r_addend};
    if (relocation.type == RelocationType::AddressLow &&
        symbolName(entry) == kPerThreadOffsetSymbol)
      relocation.type = RelocationType::PerThreadPayloadOffset;
    if (relocation.type == RelocationType::PerThreadPayloadOffset) return relocation;
    if (GELF_R_SYM(entry.r_info) >= elfSymbols_.size()) throw Error("a relocation names no symbol");
    const ElfSymbol& symbol = elfSymbols_[GELF_R_SYM(entry.r_info)];
    if (symbol.index == kNone)
      throw Error("the symbol '" + std::string(symbol.name) + "' is not data of this program");
    relocation.symbol = symbol.index;
    return relocation;
  }

  struct ElfSymbol {
    std::string_view name;
    int32_t index = kNone;  // in the Program
  };

  size_t budget_;
  ElfHandle elf_{nullptr, elf_end};
  std::vector<Section> sections_;
  std::vector<ElfSymbol> elfSymbols_;
  bool hasZeInfo_ = false;
  Program program_;
};

}  // namespace

Program read(std::span<const uint8_t> file) { return Reader(file).read(); }

}  // namespace zeppole::zebin
