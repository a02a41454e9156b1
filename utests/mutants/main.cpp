#include <iostream>

#include "utests/mutants/mutant.h"

int main(int count, char** arguments) try {
  zeppole::test::runMutant(count == 2 ? arguments[1] : "");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
