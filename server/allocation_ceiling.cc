#include "server/allocation_ceiling.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

namespace tufa {
namespace {

constexpr size_t large_block = size_t{256} << 10;
constexpr size_t unreserved_room = size_t{256} << 20;
constexpr size_t no_ceiling = std::numeric_limits<size_t>::max();

std::atomic<size_t> in_large_blocks = 0;

void release(void* block) noexcept {
  if (const size_t size = malloc_usable_size(block); size >= large_block) in_large_blocks -= size;
  std::free(block);
}

void release(void* block, size_t bytes) noexcept { bytes < large_block / 2 ? std::free(block) : release(block); }

// With small pages, a large hash table or sort spends as long on page faults as on its work.
void* with_huge_pages(void* block, size_t bytes) noexcept {
  constexpr size_t huge_page = size_t{2} << 20;
  if (void* first = block; bytes >= 2 * huge_page && std::align(huge_page, huge_page, first, bytes) != nullptr)
    madvise(first, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return block;
}

void* try_to_allocate(size_t bytes) noexcept {
  if (bytes > allocation_ceiling) return nullptr;
  void* block = std::malloc(std::max<size_t>(bytes, 1));
  if (bytes < large_block / 2) return block;
  const size_t size = malloc_usable_size(block);  // This is all that will be known of it when it is freed.
  // A huge block has to leave room for the ordinary ones of other queries.
  if (size < large_block || (in_large_blocks += size) + size / 4 <= allocation_ceiling)
    return with_huge_pages(block, size);
  release(block);
  return nullptr;
}

void* allocate(size_t bytes) {
  void* block = try_to_allocate(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

AllocationCeiling::AllocationCeiling(size_t bytes)
    : outer_(std::exchange(allocation_ceiling, std::min(allocation_ceiling, bytes))) {}

AllocationCeiling::AllocationCeiling(const MemoryPool& pool)
    : AllocationCeiling(std::min(pool.limit(), no_ceiling - unreserved_room) + unreserved_room) {}

AllocationCeiling::~AllocationCeiling() { allocation_ceiling = outer_; }

}  // namespace tufa

// All forms but the aligned ones, since a sanitizer's own would not call these.
void* operator new(size_t bytes) { return tufa::allocate(bytes); }
void* operator new[](size_t bytes) { return tufa::allocate(bytes); }
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return tufa::try_to_allocate(bytes); }
void* operator new[](size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return tufa::try_to_allocate(bytes); }
void operator delete(void* block) noexcept { tufa::release(block); }
void operator delete[](void* block) noexcept { tufa::release(block); }
void operator delete(void* block, size_t bytes) noexcept { tufa::release(block, bytes); }
void operator delete[](void* block, size_t bytes) noexcept { tufa::release(block, bytes); }
void operator delete(void* block, const std::nothrow_t& /*tag*/) noexcept { tufa::release(block); }
void operator delete[](void* block, const std::nothrow_t& /*tag*/) noexcept { tufa::release(block); }
