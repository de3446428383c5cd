/* The little that the layer reads of device images: SPIR-V, and the GPU binaries that carry it. */
#include <elf.h>
#include <string.h>

#include "opencl.h"

enum {
  SPIRV_MAGIC = 0x07230203,
  HEADER_WORDS = 5,
  OP_SOURCE = 3,
  OP_CAPABILITY = 17,
  OP_SPEC_CONSTANT_TRUE = 48,
  OP_SPEC_CONSTANT_FALSE = 49,
  OP_SPEC_CONSTANT = 50,
  OP_DECORATE = 71,
  CAPABILITY_VECTOR_COMPUTE = 5617,
  DECORATION_SPEC_ID = 1,
  SOURCE_UNKNOWN = 0,
  SOURCE_OPENCL_CPP = 4,
  SECTION_SPIRV = 0xff000009, /* SHT_ZEBIN_SPIRV */
};

struct bytes copy_bytes(const void *data, size_t size) { return (struct bytes){duplicate(data, size), size}; }

static uint32_t opcode(const uint32_t *instruction) { return *instruction & 0xffff; }
static uint32_t length(const uint32_t *instruction) { return *instruction >> 16; }

/* The instruction after `previous`, or the first. Null at the end, and where the image is damaged. */
static uint32_t *following(struct bytes spirv, uint32_t *previous) {
  uint32_t *words = (uint32_t *)spirv.data;
  size_t count = spirv.size / sizeof *words;
  size_t at = previous ? previous - words + length(previous) : HEADER_WORDS;
  bool fits = at < count && length(words + at) && length(words + at) <= count - at;
  return fits && words[0] == SPIRV_MAGIC ? words + at : NULL;
}

bool needs_translation(struct bytes spirv) {
  for (uint32_t *at = following(spirv, NULL); at && opcode(at) == OP_CAPABILITY; at = following(spirv, at))
    if (length(at) == 2 && at[1] == CAPABILITY_VECTOR_COMPUTE) return true;
  static const char invoke_simd[] = "__builtin_invoke_simd";
  return memmem(spirv.data, spirv.size, invoke_simd, strlen(invoke_simd));
}

/* The front end gives no language for a source file with ESIMD code, even in the image of its ordinary
   kernels. The runtime would take those for OpenCL C 1.2, which has no generic atomics or group algorithms.
 */
ESIMD_EXPORT void esimd_name_language(char *spirv, size_t size) {
  struct bytes image = {spirv, size};
  for (uint32_t *at = following(image, NULL); at; at = following(image, at))
    if (opcode(at) == OP_SOURCE && length(at) > 2 && at[1] == SOURCE_UNKNOWN) at[1] = SOURCE_OPENCL_CPP;
}

static void set_default(struct bytes spirv, uint32_t result, const char *value, size_t size) {
  for (uint32_t *at = following(spirv, NULL); at; at = following(spirv, at)) {
    if (length(at) < 3 || at[2] != result) continue;
    size_t room = (length(at) - 3) * sizeof *at;
    if (opcode(at) == OP_SPEC_CONSTANT && size <= room) {
      memset(at + 3, 0, room);
      memcpy(at + 3, value, size);
    } else if (opcode(at) == OP_SPEC_CONSTANT_TRUE || opcode(at) == OP_SPEC_CONSTANT_FALSE) {
      *at = length(at) << 16 | (*value ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE);
    }
  }
}

/* The value becomes the constant's default, so the image alone says what is to be translated. */
void specialize(struct bytes spirv, uint32_t id, const void *value, size_t size) {
  for (uint32_t *at = following(spirv, NULL); at; at = following(spirv, at))
    if (opcode(at) == OP_DECORATE && length(at) == 4 && at[2] == DECORATION_SPEC_ID && at[3] == id)
      set_default(spirv, at[1], value, size);
}

static bool holds(struct bytes whole, uint64_t offset, uint64_t size) {
  return offset <= whole.size && size <= whole.size - offset;
}

static struct bytes spirv_section(struct bytes elf) {
  Elf64_Ehdr header;
  if (elf.size < sizeof header) return (struct bytes){0};
  memcpy(&header, elf.data, sizeof header);
  if (!holds(elf, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr))) return (struct bytes){0};
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section;
    memcpy(&section, elf.data + header.e_shoff + i * sizeof section, sizeof section);
    if (section.sh_type == SECTION_SPIRV && holds(elf, section.sh_offset, section.sh_size))
      return (struct bytes){elf.data + section.sh_offset, section.sh_size};
  }
  return (struct bytes){0};
}

/* A binary for several GPUs is an archive of ELF files, so look at each ELF header in it. */
struct bytes spirv_in_gpu_binary(struct bytes binary) {
  char *end = binary.data + binary.size;
  for (char *at = binary.data; (at = memmem(at, end - at, ELFMAG, SELFMAG)); at += SELFMAG) {
    struct bytes spirv = spirv_section((struct bytes){at, end - at});
    if (spirv.size) return spirv;
  }
  return (struct bytes){0};
}

bool is_gpu_binary(struct bytes binary) {
  static const char archive[] = "!<arch>\n", description[] = ".ze_info";
  return (binary.size >= strlen(archive) && memcmp(binary.data, archive, strlen(archive)) == 0) ||
         memmem(binary.data, binary.size, description, sizeof description);
}
