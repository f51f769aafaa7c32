// The launcher passes no ASAN_OPTIONS, so the sanitized addon carries them. It is loaded before ASan's runtime so that
// this definition wins. Leak checking is off because Node frees little at exit; the soak watches memory instead,
// which a large quarantine of freed blocks would hide. ASan keeps each distinct stack of an allocation for good, and
// deep ones through JavaScript would add a kilobyte a run.
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
  return "verify_asan_link_order=0:detect_leaks=0:quarantine_size_mb=1:malloc_context_size=4";
}
