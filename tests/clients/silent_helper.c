/* In the place of cleat-helper.exe, it never reports, as if a security product held it. */
#include <stdio.h>
#include <windows.h>

int main(void) {
  FILE* waits = fopen("waits", "a");
  fputs("waited\n", waits);
  fclose(waits);
  Sleep(INFINITE);
}
