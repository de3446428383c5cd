// So that one kernel has lines in two files.
inline float halved(float value) {
  return (value > 1 ? value - 1 : value) * 0.5f;
}
