#include "backend/front/options.h"

#include <algorithm>
#include <cctype>

#include "backend/front/error.h"

namespace zeppole::front {
namespace {

enum Use : unsigned { kCompile = 1, kLink = 2, kBoth = kCompile | kLink };

struct Flag {
  std::string_view name;
  Use use;
  std::string_view forClang = {};
  bool BuildOptions::* sets = nullptr;
};

// A row with no effect is a permission or a hint that this compiler has no use for.
constexpr Flag kFlags[] = {
    {"-w", kCompile, "-w"},
    {"-Werror", kCompile, "-Werror"},
    {"-g", kBoth},
    {"-cl-single-precision-constant", kCompile, "-cl-single-precision-constant"},
    {"-cl-denorms-are-zero", kBoth, {}, &BuildOptions::flushDenormals},
    {"-cl-fp32-correctly-rounded-divide-sqrt", kCompile, {}, &BuildOptions::exactDivideSqrt},
    {"-cl-opt-disable", kCompile, {}, &BuildOptions::disableOptimization},
    {"-cl-strict-aliasing", kCompile},
    {"-cl-mad-enable", kCompile, "-ffp-contract=fast-honor-pragmas"},
    {"-cl-no-signed-zeros", kBoth, "-cl-no-signed-zeros"},
    {"-cl-no-signed-zeroes", kBoth, "-cl-no-signed-zeros"},
    {"-cl-unsafe-math-optimizations", kBoth, "-cl-unsafe-math-optimizations",
     &BuildOptions::relaxedMath},
    {"-cl-finite-math-only", kBoth, "-cl-finite-math-only"},
    {"-cl-fast-relaxed-math", kBoth, "-cl-fast-relaxed-math", &BuildOptions::relaxedMath},
    {"-cl-uniform-work-group-size", kCompile, "-cl-uniform-work-group-size"},
    {"-cl-no-subgroup-ifp", kBoth, {}, &BuildOptions::noIndependentProgress},
    {"-cl-kernel-arg-info", kBoth},
    {"-create-library", kLink, {}, &BuildOptions::createLibrary},
    {"-enable-link-options", kLink},
    {"-cl-intel-greater-than-4GB-buffer-required", kBoth, {}, &BuildOptions::hugeBuffers},
    {"-cl-intel-greater-than-2GB-buffer-required", kBoth},
    {"-cl-intel-128-GRF-per-thread", kBoth},
    {"-cl-intel-256-GRF-per-thread", kBoth},
    {"-cl-intel-enable-auto-large-GRF-mode", kBoth},
    {"-cl-intel-no-prera-scheduling", kBoth},
    {"-cl-intel-has-buffer-offset-arg", kBoth},
    {"-cl-intel-disable-a64WA", kBoth},
    {"-cl-intel-gtpin-rera", kBoth},
};

// Splits at white space, which quotes or a backslash protect. Any other backslash stays, because it
// may belong to a macro's value.
std::vector<std::string> splitWords(std::string_view text) {
  const auto isSpace = [](char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; };
  std::vector<std::string> words;
  bool inWord = false;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (!quoted && isSpace(c)) {
      inWord = false;
      continue;
    }
    if (!inWord) words.emplace_back();
    inWord = true;
    if (c == '"') {
      quoted = !quoted;
      continue;
    }
    if (c == '\\' && i + 1 < text.size() && (text[i + 1] == '"' || isSpace(text[i + 1]))) {
      c = text[++i];
    }
    words.back() += c;
  }
  if (quoted) throw OptionError("the options hold a quote that is never closed");
  return words;
}

void chooseLanguage(std::string_view name, BuildOptions& options) {
  constexpr std::pair<std::string_view, int> kVersions[] = {
      {"CL1.0", 100}, {"CL1.1", 110}, {"CL1.2", 120},    {"CL2.0", 200},
      {"CL3.0", 300}, {"CLC++", 200}, {"CLC++1.0", 200}, {"CLC++2021", 300}};
  std::string all;
  for (const auto& [known, version] : kVersions) {
    if (std::ranges::equal(name, known, {}, [](unsigned char c) { return std::toupper(c); })) {
      options.language = known;
      options.languageVersion = version;
      return;
    }
    all.append(all.empty() ? "" : ", ").append(known);
  }
  throw OptionError("-cl-std=" + std::string(name) + " is not one of " + all);
}

bool takesValue(std::string_view word) {
  return word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I");
}

}  // namespace

BuildOptions parseOptions(std::string_view text, Step step) {
  const Use use = step == Step::Link ? kLink : kCompile;
  const std::vector<std::string> words = splitWords(text);
  BuildOptions options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto* flag = std::ranges::find(kFlags, word, &Flag::name);
    if (flag != std::end(kFlags) && (flag->use & use) != 0) {
      if (!flag->forClang.empty()) options.clangArguments.emplace_back(flag->forClang);
      if (flag->sets != nullptr) options.*flag->sets = true;
    } else if (use == kCompile && takesValue(word)) {
      if (word.size() == 2 && ++i == words.size()) throw OptionError(word + " needs a value");
      options.clangArguments.push_back(word.substr(0, 2));
      options.clangArguments.push_back(word.size() == 2 ? words[i] : word.substr(2));
    } else if (use == kCompile && word.starts_with("-cl-std=")) {
      chooseLanguage(word.substr(word.find('=') + 1), options);
    } else {
      throw OptionError("unknown " + std::string(use == kLink ? "link" : "build") + " option '" +
                        word + "'");
    }
  }
  if (!options.createLibrary && std::ranges::count(words, "-enable-link-options") != 0) {
    throw OptionError("-enable-link-options needs -create-library");
  }
  return options;
}

}  // namespace zeppole::front
