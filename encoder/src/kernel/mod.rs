//! One set of vector instructions for each kind of CPU, and the choice between them.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod simd;

pub use simd::{LANES, Lanes, Simd};

/// A set of instructions that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
    Portable(portable::Portable),
}

impl Kernel {
    /// The kernels that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let detected = [
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Self::Neon),
            Some(Self::Portable(portable::Portable)),
        ];
        detected.into_iter().flatten()
    }

    pub fn fastest() -> Self {
        Self::available().next().unwrap_or(Self::Portable(portable::Portable))
    }
}

/// Evaluates an expression with `$simd` bound to the kernel's implementation of [`Simd`].
macro_rules! with_simd {
    ($kernel:expr, $simd:ident => $body:expr) => {
        match $kernel {
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Kernel::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Kernel::Avx2($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::kernel::Kernel::Neon($simd) => $body,
            $crate::kernel::Kernel::Portable($simd) => $body,
        }
    };
}

/// Compiles a block with the instructions of `$simd`. Only what is inlined into the block gets
/// them, so inside it use plain loops and `#[inline(always)]` functions rather than closures.
macro_rules! vectorized {
    ($simd:expr, $body:block) => {
        $simd.enable(
            #[inline(always)]
            move || $body,
        )
    };
}

pub(crate) use {vectorized, with_simd};
