/* Moves 2D blocks and media blocks between memory and registers. */
#include "scheduler/launch.h"

enum { REGISTER_BYTES = 64, LARGEST_BLOCK = 1 << 14 }; /* the second is eight times the hardware's */

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
static size_t power_of_two(size_t least) {
  return least < 2 ? 1 : (size_t)2 << (63 - __builtin_clzl(least - 1));
}

INLINE void move(bool is_store, char *registers, char *memory, size_t size) {
  memcpy(is_store ? memory : registers, is_store ? registers : memory, size);
}

/* In registers, a row is padded to a power of two and a block to whole registers. Transposing makes columns
   the rows. VNNI packs the elements of `packed` consecutive rows into each dword. All is in elements. */
struct layout {
  size_t packed, pitch, block_pitch;
};

static struct layout layout_of(const struct block_2d *block) {
  size_t size = block->element_bytes, packed = block->is_vnni && size < 4 ? 4 >> (size - 1) : 1;
  size_t rows = block->is_transposed ? block->width : block->height;
  size_t pitch = power_of_two(block->is_transposed ? block->height : block->width);
  size_t bytes = round_up(pitch * size * ((rows + packed - 1) & -packed), REGISTER_BYTES);
  return (struct layout){packed, pitch, bytes >> __builtin_ctzl(size)};
}

INLINE void move_elements(const struct block_2d *block, struct layout layout, char *registers, char *memory,
                          size_t pitch, size_t size) {
  const struct block_2d own = *block;
  for (size_t y = 0; y < own.height; y++) {
    size_t start = own.is_transposed ? y : (y & -layout.packed) * layout.pitch + (y & (layout.packed - 1));
    size_t step = own.is_transposed ? layout.pitch : layout.packed;
    for (size_t x = 0; x < own.width; x++)
      move(own.is_store, registers + (start + x * step) * size, memory + y * pitch + x * size, size);
  }
}

INLINE void move_rows(const struct block_2d *block, char *registers, size_t register_pitch, char *memory,
                      size_t pitch, size_t size) {
  bool is_store = block->is_store;
  for (size_t y = block->height; y--; registers += register_pitch, memory += pitch)
    move(is_store, registers, memory, size);
}

/* The usual operand of DPAS: pairs of rows of 16 halves. */
static void load_pairs(char *registers, const char *memory, size_t pitch, size_t height) {
  typedef uint16_t row __attribute__((vector_size(32), aligned(1), may_alias));
  typedef uint32_t pairs __attribute__((vector_size(64), aligned(1), may_alias));
  for (pairs *to = (pairs *)registers; height; height -= 2, memory += 2 * pitch)
    *to++ = __builtin_convertvector(*(const row *)memory, pairs) |
            __builtin_convertvector(*(const row *)(memory + pitch), pairs) << 16;
}

/* Copies of a constant size are several times faster, hence the cases. */
static void move_whole(const struct block_2d *block, struct layout layout, char *registers, char *memory,
                       size_t pitch) {
  size_t size = block->element_bytes, row = block->width * size;
  for (uint32_t n = 0; n < block->blocks; n++, registers += layout.block_pitch * size, memory += row)
    if (!block->is_transposed && layout.packed == 1) {
      if (row == 64) move_rows(block, registers, 64, memory, pitch, 64);
      else if (row == 32) move_rows(block, registers, 32, memory, pitch, 32);
      else move_rows(block, registers, layout.pitch * size, memory, pitch, row);
    } else if (layout.packed == 2 && row == 32 && block->height % 2 == 0 && !block->is_store &&
               !block->is_transposed)
      load_pairs(registers, memory, pitch, block->height);
    else if (size == 4) move_elements(block, layout, registers, memory, pitch, 4);
    else if (size == 1) move_elements(block, layout, registers, memory, pitch, 1);
    else move_elements(block, layout, registers, memory, pitch, size);
}

/* By way of copies, for a block that is clipped, or that needs more registers than its operand has. */
static __attribute__((noinline)) void move_in_part(const struct block_2d *block, struct layout layout,
                                                   size_t needed) {
  size_t row = block->blocks * block->width * block->element_bytes;
  size_t shared = needed < block->register_bytes ? needed : block->register_bytes;
  char rows[row * block->height], registers[needed];
  memset(rows, 0, sizeof rows);
  memset(registers, 0, needed);
  if (block->is_store)
    memcpy(registers, block->registers, shared), move_whole(block, layout, registers, rows, row);
  for (size_t y = 0; y < block->height; y++)
    if (block->enabled >> y & 1)
      move(block->is_store, rows + y * row + block->skipped, block->first + y * block->pitch, block->kept);
  if (!block->is_store)
    move_whole(block, layout, registers, rows, row), memcpy(block->registers, registers, shared);
}

void move_block_2d(struct item *item, const struct block_2d *block) {
  struct layout layout = layout_of(block);
  size_t row = block->blocks * block->width * block->element_bytes;
  size_t needed = block->blocks * layout.block_pitch * block->element_bytes;
  if (!block->is_store && (row * block->height != block->register_bytes || needed != block->register_bytes))
    memset(block->registers, 0, block->register_bytes);
  if (!row || block->height > block->most_rows || needed > LARGEST_BLOCK) {
    if (block->enabled)
      report_and_end(item, NO_SITE, FINDING(BLOCK_SHAPE, block->blocks, block->width, block->height));
    return;
  }
  uint64_t all_rows = UINT64_MAX >> (64 - block->height);
  if (block->kept == row && (block->enabled & all_rows) == all_rows && needed <= block->register_bytes)
    move_whole(block, layout, block->registers, block->first, block->pitch);
  else move_in_part(block, layout, needed);
}

static int64_t clamp(int64_t value, int64_t end) { return value < 0 ? 0 : value < end ? value : end - 1; }

/* In registers, a row is padded to a power of two of at least 4 bytes. A read outside the image gives the
   nearest pixel, and a write there is dropped. */
void move_media_block(struct item *item, uint32_t is_store, uint32_t surface, uint32_t left, uint32_t top,
                      uint32_t size, char *registers, uint32_t register_bytes) {
  const struct launch *launch = item->launch;
  if (!is_store) memset(registers, 0, register_bytes);
  if (surface >= launch->command->kernel->facts.argument_count ||
      launch->arguments[surface].kind != ARGUMENT_IMAGE)
    die(FAILURE_NO_IMAGE);
  const struct argument *image = &launch->arguments[surface];
  int64_t width = size & 0xffff, pitch = power_of_two(width < 4 ? 4 : width), pixel = image->pixel_bytes;
  int64_t height = size >> 16 && size >> 16 < register_bytes / pitch ? size >> 16 : register_bytes / pitch;
  for (int64_t row = 0, y = (int32_t)top; row < height; row++, y++) {
    char *line = (char *)image->address + clamp(y, image->rows) * image->pitch;
    for (int64_t column = 0, x = (int32_t)left; column < width; column++, x++) {
      bool is_inside = x == clamp(x, image->row_bytes);
      int64_t nearest = is_inside ? x : (x < 0 ? 0 : image->row_bytes - pixel) + (x % pixel + pixel) % pixel;
      if (!is_store || (is_inside && y == clamp(y, image->rows)))
        move(is_store, registers + row * pitch + column, line + nearest, 1);
    }
  }
}
