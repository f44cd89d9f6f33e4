// A program without Python. Its argument says whether it loses, holds or frees what it allocates.

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* (*volatile allocate)(size_t) = malloc;
void** newest;

__attribute__((noinline)) static void handle_request(const char* how) {
  void** block = allocate(20000);  // made: handle_request
  if (strcmp(how, "free") == 0) free(block);
  if (strcmp(how, "hold") != 0) return;
  *block = newest;
  newest = block;
}

int main(int count, char** words) {
  for (int step = 0; step < 160; ++step) {
    handle_request(words[1]);
    if (count == 2) usleep(3000);
  }
  return 0;
}
