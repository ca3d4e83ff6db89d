//! A hint to the processor, which lets a wait for memory overlap other work.

/// Starts to bring the line of memory at an address into the processor's cache. Other processors
/// than x86-64 have no stable way to ask for that.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 processor has the instruction. It is only a hint, which reads nothing
    // and cannot fault, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
