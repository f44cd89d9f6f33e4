#include <cstdio>

#include "harness/hosts/engine_interface.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("This program is started by lifetime-check.\n", stderr);
    return 2;
  }
  lifetime_check_prepare();
  lifetime_check_serve_native(argv[1], argv[2]);
  return 0;
}
