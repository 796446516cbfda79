//! QuickJS's allocator. Its own memory limit only throws an error, which a script can catch.

#![expect(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::ptr::null_mut;
use std::rc::Rc;

use rquickjs::allocator::{Allocator, RustAllocator};

use super::meter::Meter;

pub struct Heap(pub Rc<Meter>);

impl Heap {
    /// Puts a block of `size` bytes in the place of one of `old` bytes, if the meter allows it.
    fn replace(&self, old: usize, size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        let block = if self.0.admits(size.saturating_sub(old)) { allocate() } else { null_mut() };
        if !block.is_null() {
            // SAFETY: every caller's `allocate` returns a block of `RustAllocator`.
            self.0.record(old, unsafe { Self::usable_size(block) });
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator`, and goes back to it with the caller's guarantees.
unsafe impl Allocator for Heap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.replace(0, size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.replace(0, count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        self.0.record(unsafe { Self::usable_size(block) }, 0);
        unsafe { RustAllocator.dealloc(block) }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        let old = unsafe { Self::usable_size(block) };
        self.replace(old, size, || unsafe { RustAllocator.realloc(block, size) })
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        unsafe { RustAllocator::usable_size(block) }
    }
}
