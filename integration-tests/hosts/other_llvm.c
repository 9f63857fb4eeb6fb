// Preloaded, this makes a program answer as one of LLVM 21 does.

void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch) {
  *major = 21;
  *minor = 1;
  *patch = 3;
}
